#include "support/test.h"

#include "base/clock.h"
#include "base/truncation.h"
#include "sample/code_file.h"

#include <unistd.h>

static const uint8_t first_id[] = {0x11, 0x11, 0x11, 0x11}, second_id[] = {0x22, 0x22, 0x22, 0x22};

static int make_libraries(void **state __attribute__((unused)))
{
    enter_scratch_folder();
    shell("echo ret | gcc -x assembler -shared -nostdlib -Wl,--build-id=0x11111111 -o first -");
    shell("echo nop | gcc -x assembler -shared -nostdlib -Wl,--build-id=0x22222222 -o second -");
    return 0;
}

/* Overwrites in place, with a date that differs from any other. */
static void install(const char *library)
{
    static int date;
    shell("cp %s library && touch -d @%d library", library, ++date);
}

static struct code_file *find(struct code_files *files, const uint8_t *build_id, uint64_t inode)
{
    CLEANUP(freep) char *folder = getcwd(NULL, 0);
    CLEANUP(freep) char *path = string_format("%s/library", folder);
    struct event event = {.kind = EVENT_MAPPING,
                          .time = clock_now(CLOCK_MONOTONIC) - 100 * SECOND,
                          .process_id = getpid(),
                          .mapping = {.path = path,
                                      .build_id = {build_id, build_id ? sizeof first_id : 0},
                                      .inode = inode}};
    return code_files_find(files, &event);
}

static void assert_shows(const struct code_file *file, const uint8_t *build_id)
{
    CLEANUP(image_closep) struct image *image = NULL;
    assert_ok(code_file_open_image(file, &image));
    assert_true(bytes_equal(image->build_id, (struct bytes){build_id, sizeof first_id}));
    assert_int_equal(image->modified, file->opened.st_mtime);
}

static void assert_refused(const struct code_file *file)
{
    struct image *image;
    assert_fails(code_file_open_image(file, &image), "library was changed or removed");
}

TEST(a_file_with_another_build_id_is_refused)
{
    CLEANUP(code_files_deinit) struct code_files files = {0};
    install("second");
    assert_refused(find(&files, first_id, 0));
    assert_refused(find(&files, first_id, 0));
    assert_shows(find(&files, second_id, 0), second_id);
    assert_shows(find(&files, second_id, 0), second_id);
    assert_int_equal(files.all.count, 2);

    install("first");
    assert_shows(find(&files, first_id, 0), first_id);
}

TEST(without_a_build_id_the_inode_and_the_date_decide)
{
    CLEANUP(code_files_deinit) struct code_files files = {0};
    install("first");
    struct stat status;
    assert_int_equal(stat("library", &status), 0);
    assert_refused(find(&files, NULL, status.st_ino + 1));
    assert_shows(find(&files, NULL, status.st_ino), first_id);
    shell("cp second library");
    assert_refused(find(&files, NULL, status.st_ino));
}

TEST(only_a_preserved_file_outlasts_rewriting)
{
    for (size_t allowed = 0; allowed <= 1 << 20; allowed += 1 << 20) {
        CLEANUP(code_files_deinit) struct code_files files = {0};
        install("first");
        struct code_file *file = find(&files, first_id, 0);
        code_file_preserve(file, &(size_t){allowed});
        install("second");
        if (allowed)
            assert_shows(file, first_id);
        else
            assert_refused(file);
    }
}

TEST(an_image_that_is_cut_short_reads_as_zeros)
{
    install("first");
    CLEANUP(image_closep) struct image *image = NULL;
    assert_ok(image_open("library", &image));
    truncation_tolerate();
    assert_false(truncation_was_met());
    assert_int_equal(truncate("library", 0), 0);
    assert_int_equal(image->file.data[image->file.size / 2], 0);
    assert_true(truncation_was_met());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_with_another_build_id_is_refused),
        cmocka_unit_test(without_a_build_id_the_inode_and_the_date_decide),
        cmocka_unit_test(only_a_preserved_file_outlasts_rewriting),
        cmocka_unit_test(an_image_that_is_cut_short_reads_as_zeros),
    };
    return cmocka_run_group_tests(tests, make_libraries, NULL);
}
