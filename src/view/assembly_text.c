/*
 * With source, a line gets a row of its own when it first gives code. When it comes back, or its
 * file cannot be read, a tag at the right is enough:
 *
 *     find.c:21  sum += weight[i];
 *                .L2:
 *                    addq    %rdi, %rcx
 *                    xorq    %rax, %rsi           find.c:20
 */
#include "view/assembly_view.h"
#include "view/display.h"
#include "view/listing_heading.h"
#include "view/number.h"

#include <inttypes.h>
#include <sys/param.h>

enum { INDENT = 4, MNEMONIC_WIDTH = 8, TAG_COLUMN = 44, WIDEST_MARGIN = 26 };

struct page {
    struct terminal *terminal;
    const struct assembly_listing *listing;
    bool source;
    size_t margin;
    const struct place *place; /* Of the last instruction. */
    struct map shown_places;
    struct text scratch;
};

static void write_rest(struct terminal *terminal, enum style style, const char *text)
{
    terminal_write_cut(terminal, style, text, terminal_room(terminal));
}

static const char *location(struct page *page, const struct place *place)
{
    text_clear(&page->scratch);
    text_add_format(&page->scratch, "%s:%" PRIu64, path_name(place->file), place->line);
    return text_string(&page->scratch);
}

static void measure_margin(struct page *page)
{
    vector_each (row, &page->listing->code)
        if (row->wanted && row->place && listing_source_text(&page->listing->common, row->place))
            page->margin = MAX(page->margin, display_width(location(page, row->place)) + 2);
    page->margin = MIN(page->margin, WIDEST_MARGIN);
}

/* Gives the place for a tag, if the instruction needs one. */
static const struct place *write_source(struct page *page, const struct place *place)
{
    if (!page->source || !place || place == page->place)
        return NULL;
    page->place = place;
    const char *text = listing_source_text(&page->listing->common, place);
    if (!text || map_slot(&page->shown_places, (uintptr_t)place)->id++)
        return place;
    text += strspn(text, " \t");
    terminal_write_right(page->terminal, STYLE_LOCATION, location(page, place), page->margin - 2);
    terminal_spaces(page->terminal, *text ? 2 : 0);
    terminal_write_source(page->terminal, STYLE_SOURCE, text, strlen(text));
    terminal_newline(page->terminal);
    return NULL;
}

static void write_statement(struct page *page, const struct assembly_row *row)
{
    struct terminal *terminal = page->terminal;
    const struct place *tag = write_source(page, row->place);
    size_t start = page->margin + (row->kind == ROW_ASSIGNMENT ? 0 : INDENT);
    terminal_pad_to(terminal, start);
    write_rest(terminal, row->kind == ROW_ASSIGNMENT ? STYLE_LABEL : STYLE_PLAIN, row->name);
    if (*row->operands) {
        write_rest(terminal, STYLE_PLAIN, " ");
        if (row->kind != ROW_ASSIGNMENT)
            terminal_pad_to(terminal, start + MNEMONIC_WIDTH);
        if (row->kind == ROW_INSTRUCTION)
            terminal_write_name(terminal, STYLE_PLAIN, row->operands, terminal_room(terminal));
        else
            write_rest(terminal, STYLE_PLAIN, row->operands);
    }
    if (tag && terminal_room(terminal) >= 2 + display_width(location(page, tag))) {
        size_t last_start = terminal->width - display_width(location(page, tag));
        terminal_spaces(terminal, 2);
        terminal_pad_to(terminal, MIN(page->margin + TAG_COLUMN, last_start));
        terminal_write(terminal, STYLE_FAINT, location(page, tag));
    }
}

static void write_row(struct page *page, const struct assembly_row *row)
{
    struct terminal *terminal = page->terminal;
    if (row->kind == ROW_LABEL) {
        terminal_pad_to(terminal, page->margin);
        terminal_write_name(terminal, STYLE_LABEL, row->name, MAX(terminal_room(terminal), 1) - 1);
        write_rest(terminal, STYLE_LABEL, ":");
    } else if (row->kind == ROW_COLD_PART) {
        terminal_pad_to(terminal, page->margin);
        write_rest(terminal, STYLE_HEADING, "Cold part, placed elsewhere:");
        page->place = NULL;
    } else if (row->kind == ROW_OMISSION) {
        terminal_pad_to(terminal, page->margin + INDENT);
        write_rest(terminal, STYLE_FAINT, "... and more");
    } else {
        write_statement(page, row);
    }
    terminal_newline(terminal);
}

/* Only the wanted instructions, with their labels, and a mark for each gap between them. */
static void write_line_only(struct page *page)
{
    size_t left_out = 0;
    const struct assembly_row *after_instruction = page->listing->code.items;
    vector_each (row, &page->listing->code) {
        if (row->kind != ROW_INSTRUCTION)
            continue;
        if (row->wanted && page->place && left_out) {
            terminal_pad_to(page->terminal, page->margin + INDENT);
            terminal_print(page->terminal, STYLE_FAINT, "%s %s instruction%s of other lines\n",
                           page->terminal->unicode ? "⋮" : "...", number_grouped(left_out).text,
                           left_out == 1 ? "" : "s");
        }
        while (row->wanted && after_instruction <= row)
            write_row(page, after_instruction++);
        left_out = row->wanted ? 0 : left_out + 1;
        after_instruction = row + 1;
    }
}

static void write_heading(struct page *page)
{
    const struct listing *common = &page->listing->common;
    size_t count = 0;
    vector_each (row, &page->listing->code)
        count += row->wanted;
    text_clear(&page->scratch);
    text_add_format(&page->scratch, "in %s, ", common->module);
    if (page->listing->line.file)
        text_add_format(&page->scratch, "%s of ", number_grouped(count).text);
    text_add_format(&page->scratch, "%s instruction%s", number_grouped(common->lines.count).text,
                    common->lines.count == 1 ? "" : "s");
    listing_heading_write_title(page->terminal, common->name, text_string(&page->scratch));
    if (page->listing->symbol_tells_more) {
        write_rest(page->terminal, STYLE_PLAIN, "symbol ");
        terminal_write(page->terminal, STYLE_PLAIN, common->symbol);
        terminal_newline(page->terminal);
    }
    listing_heading_write_aliases(page->terminal, &common->aliases);
}

void assembly_view_text(struct terminal *terminal, const struct assembly_listing *listing,
                        bool source)
{
    struct page page = {terminal, listing, source || listing->line.file};
    if (page.source)
        measure_margin(&page);
    write_heading(&page);
    if (listing->line.file)
        write_line_only(&page);
    else
        vector_each (row, &listing->code)
            write_row(&page, row);

    if (listing->constants.count)
        terminal_newline(terminal);
    vector_each (row, &listing->constants)
        write_row(&page, row);
    if (listing->constants_cut) {
        terminal_pad_to(terminal, page.margin);
        terminal_print(terminal, STYLE_FAINT, "... and more constants that these refer to\n");
    }
    map_deinit(&page.shown_places);
    text_deinit(&page.scratch);
}

void assembly_view_list(struct terminal *terminal, const struct assembly_matches *functions)
{
    static const char title[] = "instructions";
    terminal_print(terminal, STYLE_HEADING, "%s  function\n", title);
    vector_each (match, &functions->items) {
        const struct assembly_function *function = match->function;
        terminal_write_right(terminal, STYLE_PLAIN, number_grouped(function->instructions).text,
                             strlen(title));
        terminal_spaces(terminal, 2);
        terminal_write_name(terminal, STYLE_FUNCTION, match->name->name, terminal_room(terminal));
        if (function->ambiguous && terminal_room(terminal) >= 2 + strlen(match->name->symbol))
            terminal_print(terminal, STYLE_FAINT, "  %s", match->name->symbol);
        terminal_newline(terminal);
        vector_each (alias, &function->names) {
            if (string_equals(alias->name, match->name->name))
                continue;
            terminal_pad_to(terminal, strlen(title) + 2);
            write_rest(terminal, STYLE_FAINT, "= ");
            terminal_write_name(terminal, STYLE_FUNCTION, alias->name, terminal_room(terminal));
            terminal_newline(terminal);
        }
    }
}
