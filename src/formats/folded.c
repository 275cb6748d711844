#include "formats/folded.h"

#include "base/text.h"
#include "profile/call_tree.h"

#include <inttypes.h>

enum { DELETE = 0x7f, C1_LEAD = 0xc2, C1_FIRST = 0x80, C1_LAST = 0x9f };

/*
 * The format has no way to quote, so its separator becomes a colon, as in `[u8: 4]`. Control
 * characters, which would end the line or command a terminal, are spelt out.
 */
static void add_frame(struct text *line, const char *name)
{
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at == ';')
            text_add_char(line, ':');
        else if (*at < ' ' || *at == DELETE)
            text_add_format(line, "\\x%02x", *at);
        else if (*at == C1_LEAD && at[1] >= C1_FIRST && at[1] <= C1_LAST)
            text_add_format(line, "\\u%04x", *++at);
        else
            text_add_char(line, (char)*at);
    }
}

void folded_write(const struct selection *selection, FILE *file)
{
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, selection, FRAMES_NAMED, CALL_TREE_BY_NAME, CALL_TREE_UNROLLED);
    CLEANUP(text_deinit) struct text line = {0};
    /* At each depth, the length of the line before that frame. */
    CLEANUP(freep) size_t *lengths = memory_zeroed(tree.paths.count + 1, sizeof *lengths);
    vector_each (path, &tree.paths) {
        text_truncate(&line, lengths[path->depth]);
        if (path->depth)
            text_add_char(&line, ';');
        add_frame(&line, path->routine.name);
        lengths[path->depth + 1] = line.length;
        if (path->self[0] &&
            fprintf(file, "%s %" PRIu64 "\n", text_string(&line), path->self[0]) < 0)
            return;
    }
}
