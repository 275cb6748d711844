#include "view/listing_heading.h"

#include "view/display.h"
#include "view/listing_origin.h"
#include "view/number.h"

#include <inttypes.h>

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

static void write_host(struct terminal *terminal, const struct listing_subject *subject)
{
    CLEANUP(text_deinit) struct text call = {0};
    if (subject->file && subject->line)
        text_add_format(&call, " at %s:%" PRIu64, file_name_of(subject->file), subject->line);
    size_t width = display_width(text_string(&call));
    terminal_write_cut(terminal, STYLE_PLAIN, "inlined into ", terminal_room(terminal));
    size_t room = terminal_room(terminal);
    terminal_write_name(terminal, STYLE_FUNCTION, subject->inlined_into,
                        room > 2 * width ? room - width : room);
    if (terminal_room(terminal) >= width)
        terminal_write(terminal, STYLE_LOCATION, text_string(&call));
    terminal_newline(terminal);
}

/* What tells a function from others of its name, and selects it alone. */
static void write_identity(struct terminal *terminal, const struct listing *listing)
{
    CLEANUP(text_deinit) struct text text = {0};
    text_add_format(&text, "at 0x%" PRIx64,
                    listing_shown_address(listing, listing->parts.items[0].start));
    const struct place *place = listing->lines.items[0].place;
    while (place && place->caller)
        place = place->caller;
    if (place && place->file)
        text_add_format(&text, ", from %s", file_name_of(place->file));
    if (listing->symbol && !string_equals(listing->symbol, listing->name))
        text_add_format(&text, ", symbol %s", listing->symbol);
    terminal_write_cut(terminal, STYLE_PLAIN, text_string(&text), terminal_room(terminal));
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
    if (listing->lines.count && !listing->is_excerpt)
        text_add_format(&facts, ", %s byte%s", number_grouped(size).text, size == 1 ? "" : "s");
    listing_heading_write_title(terminal, subject->name ?: listing->name, text_string(&facts));

    if (subject->inlined_into) {
        write_host(terminal, subject);
        return;
    }
    if (listing->is_excerpt) {
        terminal_write_wrapped(
            terminal, STYLE_WARNING,
            listing_subject_metric(subject, METRIC_RUNS)
                ? "No file holds this code, so only what ran is listed, at the run's addresses"
                : "An excerpt, round its samples and calls: 'asmscope asm' shows all of it",
            0);
        terminal_newline(terminal);
    }
    if (subject->has_namesake)
        write_identity(terminal, listing);
    if (subject->is_resolver) {
        terminal_write_cut(
            terminal, STYLE_PLAIN,
            "an ifunc's resolver: it only returns the function that calls will reach",
            terminal_room(terminal));
        terminal_newline(terminal);
    }
    if (subject->file) {
        text_clear(&facts);
        text_add_format(&facts, "%s:%" PRIu64, subject->file, subject->line);
        write_named_line(terminal, "only what comes from ", STYLE_LOCATION, text_string(&facts));
    }
    listing_heading_write_aliases(terminal, &listing->aliases);
}
