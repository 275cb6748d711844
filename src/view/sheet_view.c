#include "view/sheet_view.h"

#include "view/display.h"
#include "view/listing_heading.h"

#include <inttypes.h>

enum { GAP = 2, MARK_WIDTH = 2, LEAST_INSTRUCTION_WIDTH = 12 };

struct page {
    struct terminal *terminal;
    const struct sheet *sheet;
    int address_width;
    size_t instruction_width, declared_at, inferred_at;
};

/* What one side has to say at an instruction. */
struct cell {
    struct {
        const char *words;
        enum style style;
    } items[SHEET_COLUMNS];
    size_t count;
};

static void add_item(struct cell *cell, const char *words, enum style style)
{
    cell->items[cell->count].words = words;
    cell->items[cell->count++].style = style;
}

/* Where rows begin, the CFA is given, and what else differs from a function's entry. */
static struct cell changes(const struct sheet *sheet, const struct sheet_row *before,
                           const struct sheet_row *row, unsigned forced, unsigned wrong)
{
    struct cell cell = {0};
    for (size_t i = 0; i < SHEET_COLUMNS; i++)
        if (row->rules[i].words != (before ?: sheet->at_entry)->rules[i].words ||
            (!before && i == 0) || forced >> i & 1)
            add_item(&cell, row->rules[i].words, wrong >> i & 1 ? STYLE_BAD : STYLE_PLAIN);
    return cell;
}

static struct cell remark(const char *words, bool is_new)
{
    struct cell cell = {0};
    if (is_new)
        add_item(&cell, words, STYLE_FAINT);
    return cell;
}

/* `before` is the last line of code, or NULL. */
static void fill_cells(const struct sheet *sheet, const struct sheet_line *before,
                       const struct sheet_line *line, struct cell *declared, struct cell *inferred)
{
    static const struct sheet_line nothing;
    const struct sheet_line *last = before ?: &nothing;
    unsigned newly_wrong = line->wrong & ~last->wrong;
    *declared = line->declared
                    ? changes(sheet, last->declared, line->declared, newly_wrong, line->wrong)
                    : remark("no FDE", !before || last->declared);
    *inferred = line->inferred ? changes(sheet, last->inferred, line->inferred, newly_wrong, 0)
                               : remark(line->basis, last->basis != line->basis);
}

static void measure(struct page *page)
{
    size_t instruction = LEAST_INSTRUCTION_WIDTH, left = strlen("declared");
    size_t right = strlen("inferred");
    const struct sheet_line *before = NULL;
    vector_each (line, &page->sheet->lines) {
        int digits = snprintf(NULL, 0, "%" PRIx64, line->spot.address);
        page->address_width = digits > page->address_width ? digits : page->address_width;
        if (display_width(line->spot.instruction) > instruction)
            instruction = display_width(line->spot.instruction);
        if (!line->is_code)
            continue;
        struct cell declared, inferred;
        fill_cells(page->sheet, before, line, &declared, &inferred);
        for (size_t i = 0; i < declared.count; i++)
            if (strlen(declared.items[i].words) > left)
                left = strlen(declared.items[i].words);
        for (size_t i = 0; line->inferred && i < inferred.count; i++)
            if (strlen(inferred.items[i].words) > right)
                right = strlen(inferred.items[i].words);
        before = line;
    }
    size_t start = MARK_WIDTH + page->address_width + GAP, rules = GAP + left + GAP + right;
    size_t width = terminal_page_width(page->terminal);
    if (start + instruction + rules > width)
        instruction = start + LEAST_INSTRUCTION_WIDTH + rules > width ? LEAST_INSTRUCTION_WIDTH
                                                                      : width - start - rules;
    page->instruction_width = instruction;
    page->declared_at = start + instruction + GAP;
    page->inferred_at = page->declared_at + left + GAP;
}

static void write_mark(struct terminal *terminal, const struct sheet_line *line)
{
    if (line->status == AUDIT_WRONG)
        terminal_write(terminal, STYLE_BAD, "!");
    else if (line->is_code && (line->status == AUDIT_UNKNOWN || line->is_assumed))
        terminal_write(terminal, STYLE_WARNING, "?");
    else if (!line->is_code)
        terminal_write(terminal, STYLE_FAINT, "-");
}

static void write_instruction(const struct page *page, const struct sheet_line *line, bool is_alone)
{
    struct terminal *terminal = page->terminal;
    write_mark(terminal, line);
    terminal_pad_to(terminal, MARK_WIDTH);
    terminal_print(terminal, STYLE_FAINT, "%*" PRIx64, page->address_width, line->spot.address);
    terminal_spaces(terminal, GAP);
    terminal_write_cut(terminal, line->is_code ? STYLE_PLAIN : STYLE_FAINT, line->spot.instruction,
                       is_alone ? terminal_room(terminal) : page->instruction_width);
}

static void write_cells(const struct page *page, const struct cell *declared,
                        const struct cell *inferred)
{
    struct terminal *terminal = page->terminal;
    for (size_t i = 0; i == 0 || i < declared->count || i < inferred->count; i++) {
        if (i < declared->count) {
            terminal_pad_to(terminal, page->declared_at);
            terminal_write(terminal, declared->items[i].style, declared->items[i].words);
        }
        if (i < inferred->count) {
            terminal_pad_to(terminal, page->inferred_at);
            terminal_write_wrapped(terminal, inferred->items[i].style, inferred->items[i].words,
                                   page->inferred_at + GAP);
        }
        terminal_newline(terminal);
    }
}

static void write_heading(const struct page *page)
{
    struct terminal *terminal = page->terminal;
    CLEANUP(freep) char *module = string_format("in %s", page->sheet->module);
    listing_heading_write_title(terminal, page->sheet->name, module);
    terminal_pad_to(terminal, page->declared_at);
    terminal_write(terminal, STYLE_HEADING, "declared");
    terminal_pad_to(terminal, page->inferred_at);
    terminal_write(terminal, STYLE_HEADING, "inferred");
    terminal_newline(terminal);
}

static void write_legend(struct terminal *terminal, const struct sheet *sheet)
{
    bool wrong = false, doubtful = false, unreached = false;
    vector_each (line, &sheet->lines) {
        wrong |= line->status == AUDIT_WRONG;
        doubtful |= line->is_code && (line->status == AUDIT_UNKNOWN || line->is_assumed);
        unreached |= !line->is_code;
    }
    if (wrong)
        terminal_print(terminal, STYLE_FAINT, "! the declared row is wrong\n");
    if (doubtful)
        terminal_print(terminal, STYLE_FAINT, "? undecided, or the inferred row is a guess\n");
    if (unreached)
        terminal_print(terminal, STYLE_FAINT, "- not reached: padding, data or dead code\n");
}

void sheet_view_text(struct terminal *terminal, const struct sheet *sheet)
{
    struct page page = {terminal, sheet};
    measure(&page);
    write_heading(&page);
    const struct sheet_line *before = NULL;
    vector_each (line, &sheet->lines) {
        struct cell declared = {0}, inferred = {0};
        if (line->is_code) {
            fill_cells(sheet, before, line, &declared, &inferred);
            before = line;
        }
        write_instruction(&page, line, !declared.count && !inferred.count);
        write_cells(&page, &declared, &inferred);
    }
    write_legend(terminal, sheet);
}

static json_t *row_json(const struct sheet_row *row)
{
    if (!row)
        return json_null();
    json_t *object = json_object();
    array_each (rule, row->rules)
        json_object_set_new(object, rule->column, json_text(rule->words));
    return object;
}

static json_t *line_json(const struct sheet_line *line)
{
    json_t *wrong = json_array();
    for (size_t i = 0; i < SHEET_COLUMNS; i++)
        if (line->wrong >> i & 1)
            json_array_append_new(wrong, json_text(line->declared->rules[i].column));
    const struct spot *spot = &line->spot;
    return json_pack("{so so so so ss so so so sb so}", "address", json_address(spot->address),
                     "text", json_text(spot->instruction), "file", json_text(spot->file), "line",
                     spot->file ? json_integer((json_int_t)spot->line) : json_null(), "status",
                     line->is_code ? audit_status_name(line->status) : "unreached", "declared",
                     row_json(line->declared), "inferred", row_json(line->inferred), "basis",
                     json_text(line->basis), "guessed", line->is_assumed, "wrong", wrong);
}

json_t *sheet_view_json(const struct sheet *sheet)
{
    json_t *instructions = json_array();
    vector_each (line, &sheet->lines)
        json_array_append_new(instructions, line_json(line));
    return json_pack("{so so so}", "name", json_text(sheet->name), "module",
                     json_text(sheet->module), "instructions", instructions);
}
