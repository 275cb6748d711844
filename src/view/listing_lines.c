#include "view/listing_lines.h"

#include "base/file.h"
#include "view/display.h"
#include "view/listing_costs.h"
#include "view/listing_heading.h"

#include <inttypes.h>

enum { NUMBER_WIDTH = 5, NO_FILE = UINT32_MAX };

struct entry {
    uint32_t file; /* Its rank, or NO_FILE. */
    uint64_t number;
    size_t index; /* In the listing. */
};

/* The subject once more, with the instructions of each source line in a row. It must not move. */
struct regrouped {
    struct listing_subject subject;
    struct listing listing;
    struct listing_costs costs;
    struct annotation annotation;
    VECTOR(struct entry) entries;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return COMPARE(a->file, b->file) ?: COMPARE(a->number, b->number);
}

static void sort_entries(struct regrouped *regrouped, const struct listing_subject *subject)
{
    CLEANUP(interner_deinit) struct interner files = {0};
    for (size_t i = 0; i < subject->listing->lines.count; i++) {
        const struct place *place = subject->listing->lines.items[i].place;
        struct entry entry = {NO_FILE, .index = i};
        if (!listing_subject_has(subject, i))
            continue;
        if (place && place->file && place->line)
            entry = (struct entry){interner_add(&files, place->file, strlen(place->file)),
                                   place->line, i};
        vector_push(&regrouped->entries, entry);
    }
    vector_sort(&regrouped->entries, compare_entries);
}

static void regrouped_init(struct regrouped *regrouped, const struct listing_subject *subject)
{
    const struct annotation *from = subject->costs->annotation;
    *regrouped = (struct regrouped){*subject, .costs = *subject->costs, .annotation = *from};
    sort_entries(regrouped, subject);
    struct annotation *to = &regrouped->annotation;
    size_t count = regrouped->entries.count, stride = from->metric_count;
    to->arena = (struct arena){0};
    to->self = arena_array(&to->arena, uint64_t, count * stride);
    to->total = arena_array(&to->arena, uint64_t, count * stride);
    for (size_t i = 0; i < count; i++) {
        size_t index = regrouped->entries.items[i].index;
        vector_push(&regrouped->listing.lines, subject->listing->lines.items[index]);
        memcpy(to->self + i * stride, from->self + index * stride, stride * sizeof(uint64_t));
        memcpy(to->total + i * stride, from->total + index * stride, stride * sizeof(uint64_t));
    }
    if (subject->focus)
        regrouped->subject.focus = memset(arena_array(&to->arena, bool, count), true, count);
    regrouped->subject.listing = &regrouped->listing;
    regrouped->subject.costs = &regrouped->costs;
    regrouped->costs.annotation = to;
}

static void regrouped_deinit(struct regrouped *regrouped)
{
    vector_deinit(&regrouped->entries);
    vector_deinit(&regrouped->listing.lines);
    annotation_deinit(&regrouped->annotation);
}

static size_t group_end(const struct regrouped *regrouped, size_t first)
{
    const struct entry *entries = regrouped->entries.items;
    size_t end = first + 1;
    while (end < regrouped->entries.count && compare_entries(&entries[first], &entries[end]) == 0)
        end++;
    return end;
}

static const struct place *place_of(const struct regrouped *regrouped, size_t index)
{
    return regrouped->entries.items[index].file == NO_FILE
               ? NULL
               : regrouped->listing.lines.items[index].place;
}

static void write_file(struct terminal *terminal, const char *path)
{
    size_t room = terminal_room(terminal);
    terminal_write_cut(terminal, STYLE_LOCATION,
                       display_width(path) <= room ? path : path_name(path), room);
}

static void write_source_line(struct terminal *terminal, const struct listing *listing,
                              const struct place *place, enum style style)
{
    CLEANUP(freep) char *number = string_format("%" PRIu64, place->line);
    terminal_write_right(terminal, STYLE_FAINT, number, NUMBER_WIDTH);
    const char *text = listing_source_text(listing, place);
    if (text && *text && terminal_room(terminal) > 2) {
        terminal_spaces(terminal, 2);
        terminal_write_source(terminal, style, text, strlen(text));
    }
}

void listing_lines_text(struct terminal *terminal, const struct listing_subject *subject)
{
    CLEANUP(regrouped_deinit) struct regrouped regrouped;
    regrouped_init(&regrouped, subject);
    CLEANUP(cost_columns_deinit) struct cost_columns columns;
    cost_columns_init(&columns, &regrouped.subject, terminal->width / 2);
    listing_heading_write(terminal, subject);
    cost_columns_write_summary(&columns, terminal);
    terminal_newline(terminal);
    cost_columns_write_titles(&columns, terminal);

    const struct entry *entries = regrouped.entries.items;
    for (size_t first = 0, end; first < regrouped.entries.count; first = end) {
        end = group_end(&regrouped, first);
        const struct place *place = place_of(&regrouped, first);
        if (place && (!first || entries[first].file != entries[first - 1].file)) {
            terminal_pad_to(terminal, columns.width);
            write_file(terminal, place->file);
            terminal_newline(terminal);
        }
        enum style heat = cost_columns_write(&columns, terminal, first, end);
        if (place)
            write_source_line(terminal, subject->listing, place, heat);
        else
            terminal_write_cut(terminal, STYLE_FAINT, "no source line", terminal_room(terminal));
        terminal_newline(terminal);
    }
}

json_t *listing_lines_json(const struct listing_subject *subject)
{
    CLEANUP(regrouped_deinit) struct regrouped regrouped;
    regrouped_init(&regrouped, subject);
    size_t stride = regrouped.annotation.metric_count;
    json_t *lines = allocated(json_array());
    for (size_t first = 0, end; first < regrouped.entries.count; first = end) {
        end = group_end(&regrouped, first);
        json_t *counts = allocated(json_object());
        for (size_t metric = 0; metric < stride; metric++) {
            uint64_t sum = 0;
            for (size_t i = first; i < end; i++)
                sum += regrouped.annotation.self[i * stride + metric];
            json_object_set_new(counts, subject->costs->metrics[metric].name,
                                json_integer((json_int_t)sum));
        }
        const struct place *place = place_of(&regrouped, first);
        json_array_append_new(
            lines,
            json_pack("{sosososo}", "file", json_text(place ? place->file : NULL), "line",
                      place ? json_integer((json_int_t)place->line) : json_null(), "source",
                      json_text(listing_source_text(subject->listing, place)), "counts", counts));
    }
    return lines;
}
