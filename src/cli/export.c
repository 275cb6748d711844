#include "base/file.h"
#include "cli/commands.h"
#include "cli/profile_input.h"
#include "formats/folded.h"

#include <errno.h>

static struct error *cannot_write(const char *path)
{
    return error_new("%s: cannot write: %s; choose another file with -o", path, strerror(errno));
}

static struct error *run(struct invocation *call)
{
    const char *path = arguments_string(&call->arguments, "output");
    bool to_file = path && !string_equals(path, "-");
    if (to_file && file_is_same(path, arguments_string(&call->arguments, "input")))
        return error_new("%s: is the profile itself; choose another file with -o", path);
    CLEANUP(profile_input_deinit) struct profile_input input = {0};
    TRY(profile_input_open(&input, call));
    invocation_messages(call); /* The warnings go first: `| head` may end us. */

    FILE *file = to_file ? fopen(path, "we") : stdout;
    if (!file)
        return cannot_write(path);
    folded_write(&input.selection, file);
    bool failed = ferror(file);
    failed |= (to_file ? fclose(file) : fflush(file)) != 0;
    return failed && errno != EPIPE ? cannot_write(to_file ? path : "standard output") : NULL;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a profile in another tool's format",
    .usage = LIST("[OPTIONS] --format folded"),
    .description = LIST(
        "Folded stacks are what flame graph tools read: one line for each distinct stack, root "
        "first, with inlined functions as frames, then its number of samples.",
        "A stack that does not reach its thread's root starts with the frame [truncated]. The "
        "frame [guessed] stands between a function and a caller that was guessed."),
    .examples = EXAMPLES(
        {"asmscope export --format folded | flamegraph.pl >flame.svg", "Draw a flame graph"},
        {"asmscope export --format folded --thread 'worker*' -o workers.txt",
         "Only some threads, to a file"}),
    .options = OPTIONS(
        {"format", 0, "FORMAT", "What to write", .fallback = "folded", .choices = LIST("folded")},
        {"output", 'o', "FILE", "Write there instead of to standard output"},
        PROFILE_INPUT_OPTIONS),
    .run = run,
};
