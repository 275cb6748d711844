#include "view/listing_heading.h"

#include "view/display.h"
#include "view/number.h"

static void write_named_line(struct terminal *terminal, const char *words, enum style style,
                             const char *name)
{
    terminal_write_cut(terminal, STYLE_PLAIN, words, terminal_room(terminal));
    terminal_write_name(terminal, style, name, terminal_room(terminal));
    terminal_newline(terminal);
}

void listing_heading_write_aliases(struct terminal *terminal, const string_vector *aliases)
{
    enum { MOST_ALIASES = 4 };
    size_t shown = aliases->count <= MOST_ALIASES ? aliases->count : MOST_ALIASES - 1;
    for (size_t i = 0; i < shown; i++)
        write_named_line(terminal, "the same code as ", STYLE_PLAIN, aliases->items[i]);
    if (shown < aliases->count)
        terminal_print(terminal, STYLE_PLAIN, "and as %zu more, which --json lists\n",
                       aliases->count - shown);
}

void listing_heading_write_title(struct terminal *terminal, const char *name, const char *facts)
{
    terminal_write_name(terminal, STYLE_FUNCTION, name, terminal->width);
    if (terminal_room(terminal) >= 2 + display_width(facts))
        terminal_spaces(terminal, 2);
    else
        terminal_newline(terminal);
    terminal_write_cut(terminal, STYLE_LOCATION, facts, terminal_room(terminal));
    terminal_newline(terminal);
}

void listing_heading_write(struct terminal *terminal, const struct listing_subject *subject)
{
    const struct listing *listing = subject->listing;
    size_t size = 0;
    for (size_t i = 0; i < listing->lines.count; i++)
        size += listing_subject_has(subject, i) ? listing->lines.items[i].bytes.size : 0;

    CLEANUP(text_deinit) struct text facts = {0};
    text_add_format(&facts, "in %s", listing->module ?: "?");
    if (listing->lines.count)
        text_add_format(&facts, ", %s byte%s", number_grouped(size).text, size == 1 ? "" : "s");
    listing_heading_write_title(terminal, subject->name ?: listing->name, text_string(&facts));

    if (subject->inlined_into)
        write_named_line(terminal, "inlined into ", STYLE_FUNCTION, subject->inlined_into);
    else
        listing_heading_write_aliases(terminal, &listing->aliases);
}
