#include "support/test.h"

#include "base/hash.h"
#include "base/text.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

uint64_t dice_next(struct dice *dice)
{
    return hash_mix(dice->state += 0x9e3779b97f4a7c15);
}

uint64_t dice_below(struct dice *dice, uint64_t limit)
{
    return dice_next(dice) % limit;
}

void assert_ok(struct error *error)
{
    if (error)
        fail_msg("%s", error->message);
}

void assert_fails(struct error *error, const char *words)
{
    if (!error || !strstr(error->message, words))
        fail_msg("expected an error about '%s', got: %s", words, error ? error->message : "none");
    error_destroy(error);
}

static char scratch_folder[] = P_tmpdir "/asmscope-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_folder(void)
{
    if (!mkdtemp(scratch_folder) || chdir(scratch_folder)) {
        perror(scratch_folder);
        exit(EXIT_FAILURE);
    }
    atexit(remove_scratch_folder);
}

void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

char *shell_output(const char *format, ...)
{
    CLEANUP(freep) char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);

    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    struct text output = {0};
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, pipe));)
        text_add_bytes(&output, block, size);
    if (pclose(pipe))
        fail_msg("failed: %s", command);
    return text_string(&output);
}
