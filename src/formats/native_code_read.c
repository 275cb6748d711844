#include "formats/native_code.h"

#include <stdlib.h>

/* Where a listing's entries start in each table. The next listing's start is their end. */
struct starts {
    size_t alias, part, byte, line, reference, jump, source, source_line;
};

struct stored_listing {
    const char *name, *symbol, *module;
    struct starts starts;
};

struct code_batch {
    Native__Code *message;
    string_vector strings;
    numbered_places places;
    VECTOR(struct reference) labels;
    VECTOR(struct stored_listing) listings; /* And one more, for the ends of the last. */
    struct arena arena;
};

static bool read_labels(struct code_batch *batch)
{
    const Native__Labels *table = batch->message->labels;
    uint64_t address = 0, name = 0;
    for (size_t i = 0; i < table->n_address; i++) {
        struct reference label = {.address = address += table->address[i]};
        if (!strings_find(&batch->strings, name += column_at(table, name, i), &label.name) ||
            !strings_find(&batch->strings, column_at(table, content, i), &label.content))
            return false;
        vector_push(&batch->labels, label);
    }
    return true;
}

/* Moves past the entries of one listing. False if the tables do not hold that many. */
static bool advance(const Native__Code *code, size_t listing, struct starts *at)
{
    struct starts from = *at;
    at->alias += column_at(code->listings, alias_count, listing);
    at->part += column_at(code->listings, part_count, listing);
    at->line += column_at(code->listings, line_count, listing);
    at->reference += column_at(code->listings, reference_count, listing);
    at->jump += column_at(code->listings, case_count, listing);
    at->source += column_at(code->listings, source_count, listing);
    if (at->alias > code->n_aliases || at->part > code->parts->n_start ||
        at->line > code->lines->n_shape || at->reference > code->references->n_label ||
        at->jump > code->cases->n_jump || at->source > code->sources->n_path)
        return false;
    for (size_t i = from.part; i < at->part; i++)
        at->byte += column_at(code->parts, size, i);
    for (size_t i = from.source; i < at->source; i++)
        at->source_line += column_at(code->sources, line_count, i);
    return at->byte <= code->code.len && at->source_line <= code->source_lines->n_number;
}

static bool read_directory(struct code_batch *batch)
{
    const Native__Listings *table = batch->message->listings;
    const string_vector *strings = &batch->strings;
    struct starts at = {0};
    uint64_t name = 0, symbol = 0;
    for (size_t i = 0; i < table->n_name; i++) {
        struct stored_listing listing = {.starts = at};
        if (!strings_need(strings, name += table->name[i], &listing.name) ||
            !strings_find(strings, symbol += column_at(table, symbol, i), &listing.symbol) ||
            !strings_need(strings, column_at(table, module, i), &listing.module) ||
            !advance(batch->message, i, &at))
            return false;
        vector_push(&batch->listings, listing);
    }
    vector_push(&batch->listings, {.starts = at});
    return true;
}

struct code_batch *code_batch_create(const struct frame_header *header, const uint8_t *payload)
{
    CLEANUP(code_batch_destroyp) struct code_batch *batch = memory_zeroed(1, sizeof *batch);
    batch->message = native_frame_unpack(header, payload, &native__code__descriptor, &batch->arena);
    if (!batch->message)
        return NULL;
    message_complete(batch->message, &batch->arena);
    bool valid = strings_unpack(batch->message->strings, &batch->strings) &&
                 places_unpack(batch->message->places, &batch->strings, &batch->places) &&
                 read_labels(batch) && read_directory(batch);
    return valid ? TAKE(batch) : NULL;
}

void code_batch_destroy(struct code_batch *batch)
{
    vector_deinit(&batch->strings);
    vector_deinit(&batch->places);
    vector_deinit(&batch->labels);
    vector_deinit(&batch->listings);
    arena_deinit(&batch->arena);
    free(batch);
}

/* One listing on its way out of a batch. */
struct loader {
    const struct code_batch *batch;
    const Native__Code *code;
    struct listing *listing;
    struct starts at, end;
    uint64_t place;             /* For steps. */
    struct map strings, places; /* The listing's own copies. */
};

static const char *own_string(struct loader *loader, const char *string)
{
    if (!string)
        return NULL;
    union map_value *copy = map_slot(&loader->strings, (uintptr_t)string);
    if (!copy->pointer)
        copy->pointer = arena_string(&loader->listing->arena, string);
    return copy->pointer;
}

static bool load_string(struct loader *loader, uint64_t number, const char **string)
{
    if (!strings_need(&loader->batch->strings, number, string))
        return false;
    *string = own_string(loader, *string);
    return true;
}

static const struct place *own_place(struct loader *loader, uint32_t number)
{
    const struct place *first = NULL, **link = &first;
    while (number && !(*link = map_get(&loader->places, number).pointer)) {
        const struct numbered_place *stored = &loader->batch->places.items[number - 1];
        struct place *copy =
            arena_new(&loader->listing->arena, struct place, own_string(loader, stored->function),
                      own_string(loader, stored->file), NULL, stored->line);
        map_slot(&loader->places, number)->pointer = copy;
        *link = copy;
        link = &copy->caller;
        number = stored->caller;
    }
    return first;
}

static bool load_reference(struct loader *loader, struct listing_line *line, uint8_t *bytes)
{
    const Native__References *table = loader->code->references;
    size_t index = loader->at.reference++;
    if (index >= loader->end.reference || table->label[index] > loader->batch->labels.count)
        return false;
    if (!table->label[index]) {
        line->reference.address = code_expected_target(line) + column_at(table, surprise, index);
        return true;
    }
    const struct reference *label = &loader->batch->labels.items[table->label[index] - 1];
    line->reference.address = label->address;
    line->reference.name = own_string(loader, label->name);
    line->reference.content = own_string(loader, label->content);
    code_shift_tail(line, bytes, 1);
    return true;
}

static bool load_lines(struct loader *loader, link_addr start, uint8_t *bytes, size_t size)
{
    const Native__Lines *table = loader->code->lines;
    for (size_t offset = 0; offset < size;) {
        size_t index = loader->at.line++;
        if (index >= loader->end.line)
            return false;
        uint32_t length = table->shape[index] / SHAPE_KINDS, kind = column_at(table, kind, index);
        loader->place += column_at(table, place, index);
        if (!length || length > size - offset || kind > LINE_DATA ||
            loader->place > loader->batch->places.count)
            return false;
        struct listing_line line = {start + offset, {bytes + offset, length}, kind,
                                    {table->shape[index] % SHAPE_KINDS},
                                    own_place(loader, loader->place)};
        if (line.reference.kind != REFERENCE_NONE && !load_reference(loader, &line, bytes + offset))
            return false;
        vector_push(&loader->listing->lines, line);
        offset += length;
    }
    return true;
}

static bool load_parts(struct loader *loader)
{
    const Native__Parts *table = loader->code->parts;
    for (size_t i = loader->at.part; i < loader->end.part; i++) {
        size_t size = column_at(table, size, i);
        link_addr start = table->start[i];
        const uint8_t *stored = size ? loader->code->code.data + loader->at.byte : NULL;
        uint8_t *bytes = arena_copy(&loader->listing->arena, stored, size);
        loader->at.byte += size;
        if (start + size < start || !load_lines(loader, start, bytes, size))
            return false;
        vector_push(&loader->listing->parts,
                    {start, {bytes, size}, column_at(table, section_start, i)});
    }
    return loader->at.line == loader->end.line;
}

static bool load_aliases(struct loader *loader)
{
    for (size_t i = loader->at.alias; i < loader->end.alias; i++) {
        const char *alias;
        if (!load_string(loader, loader->code->aliases[i], &alias))
            return false;
        vector_push(&loader->listing->aliases, alias);
    }
    return true;
}

static void load_cases(struct loader *loader)
{
    const Native__Cases *table = loader->code->cases;
    link_addr jump = 0;
    for (size_t i = loader->at.jump; i < loader->end.jump; i++) {
        jump += table->jump[i];
        vector_push(&loader->listing->cases, {jump, jump + column_at(table, target, i)});
    }
}

static bool load_source_lines(struct loader *loader, struct source *source)
{
    const Native__SourceLines *table = loader->code->source_lines;
    source->lines = arena_array(&loader->listing->arena, struct source_line, source->line_count);
    uint64_t number = 0;
    for (size_t i = 0; i < source->line_count; i++) {
        size_t index = loader->at.source_line++;
        source->lines[i].number = number += table->number[index];
        if (!load_string(loader, column_at(table, text, index), &source->lines[i].text))
            return false;
    }
    return true;
}

static bool load_sources(struct loader *loader)
{
    const Native__Sources *table = loader->code->sources;
    for (size_t i = loader->at.source; i < loader->end.source; i++) {
        struct source source = {.hash = column_at(table, hash, i),
                                .newer = column_at(table, newer, i),
                                .line_count = column_at(table, line_count, i)};
        if (!load_string(loader, table->path[i], &source.path) ||
            !load_source_lines(loader, &source))
            return false;
        vector_push(&loader->listing->sources, source);
    }
    return true;
}

bool code_batch_load(const struct code_batch *batch, uint32_t index, struct listing *listing)
{
    if (index >= batch->listings.count - 1)
        return false;
    const struct stored_listing *stored = &batch->listings.items[index];
    struct loader loader = {batch, batch->message, listing, stored[0].starts, stored[1].starts};
    listing->name = own_string(&loader, stored->name);
    listing->symbol = own_string(&loader, stored->symbol);
    listing->module = own_string(&loader, stored->module);
    load_cases(&loader);
    bool valid = load_aliases(&loader) && load_parts(&loader) && load_sources(&loader);
    map_deinit(&loader.strings);
    map_deinit(&loader.places);
    return valid;
}
