#include "view/cfi_add.h"

#include "asmtext/statement.h"
#include "view/json.h"

enum { BRANCHES_SHOWN = 12 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_reason(struct terminal *terminal, const struct added_function *function,
                         const char *path)
{
    bool refused = function->status == ADDITION_REFUSED;
    terminal_print(terminal, STYLE_LOCATION, "%s:%u: ", path, function->line);
    terminal_write(terminal, refused ? STYLE_BAD : STYLE_WARNING, refused ? "no CFI for " : "in ");
    terminal_write(terminal, STYLE_FUNCTION, function->name ?: "unnamed code");
    terminal_print(terminal, STYLE_PLAIN, ": %s\n", function->reason);
}

static void write_skipped(struct terminal *terminal, const id_vector *lines, const char *path)
{
    for (size_t i = 0; i < lines->count && i < BRANCHES_SHOWN; i++) {
        terminal_print(terminal, STYLE_LOCATION, "%s:%u: ", path, lines->items[i]);
        terminal_print(terminal, STYLE_WARNING,
                       "this branch was not assembled, so it got no CFI\n");
    }
    if (lines->count > BRANCHES_SHOWN)
        terminal_print(terminal, STYLE_WARNING, "%s: and %zu more; --json lists all\n", path,
                       lines->count - BRANCHES_SHOWN);
}

void addition_view_text(struct terminal *terminal, const struct addition *addition,
                        const char *path)
{
    size_t counts[ADDITION_REFUSED + 1] = {0};
    vector_each (function, &addition->functions) {
        counts[function->status]++;
        if (function->reason)
            write_reason(terminal, function, path);
    }
    write_skipped(terminal, &addition->skipped_branches, path);

    size_t added = counts[ADDITION_ADDED] + counts[ADDITION_ASSUMED];
    terminal_print(terminal, STYLE_PLAIN, "%s: ", path);
    if (added)
        terminal_print(terminal, STYLE_GOOD, "added %zu lines to %zu function%s",
                       addition->inserted_lines, added, plural(added));
    else
        terminal_write(terminal, STYLE_PLAIN,
                       addition->functions.count ? "added nothing" : "no function was assembled");
    if (counts[ADDITION_PRESENT])
        terminal_print(terminal, STYLE_PLAIN, "; %zu had CFI already", counts[ADDITION_PRESENT]);
    if (counts[ADDITION_REFUSED])
        terminal_print(terminal, STYLE_BAD, "; %zu could not be done", counts[ADDITION_REFUSED]);
    terminal_newline(terminal);
}

void addition_view_json(struct terminal *terminal, const struct addition *addition)
{
    static const char *const statuses[] = {
        [ADDITION_ADDED] = "added",
        [ADDITION_ASSUMED] = "assumed",
        [ADDITION_PRESENT] = "present",
        [ADDITION_REFUSED] = "refused",
    };
    struct json_stream stream = json_stream_begin(terminal);
    json_stream_member(&stream, "inserted_lines",
                       json_integer((json_int_t)addition->inserted_lines));
    json_stream_array(&stream, "functions");
    vector_each (function, &addition->functions)
        json_stream_element(&stream, json_pack("{sosssIso}", "name", json_text(function->name),
                                               "status", statuses[function->status], "line",
                                               (json_int_t)function->line, "reason",
                                               json_text(function->reason)));
    json_stream_array(&stream, "skipped_branches");
    vector_each (line, &addition->skipped_branches)
        json_stream_element(&stream, json_pack("{sI}", "line", (json_int_t)*line));
    json_stream_end(&stream);
}

void addition_view_messages(struct terminal *terminal, const struct addition *addition)
{
    struct excerpt rest = {addition->assembler_messages.chars ?: "",
                           addition->assembler_messages.length};
    for (struct physical_line line; physical_line_take(&rest, &line);) {
        terminal_write_source(terminal, STYLE_PLAIN, line.indentation.chars,
                              line.indentation.length + line.content.length);
        terminal_newline(terminal);
    }
}
