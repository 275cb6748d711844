#include "formats/native_code.h"

#include <inttypes.h>
#include <stdlib.h>

struct form {
    struct bytes bytes;
    enum line_kind kind;
    enum reference_kind reference;
    bool hops;
};

struct label {
    struct reference reference;
    bool numbered;
};

/* Where a listing's entries start in each table. The next listing's start is their end. */
struct starts {
    size_t part, line, hop, label_use, jump, source, source_line;
    size_t byte; /* As if the code of all listings lay in a row. */
};

struct stored_listing {
    const char *module;
    struct starts starts;
};

struct code_batch {
    Native__Code *message; /* Its "use" columns have been turned into indexes. */
    string_vector strings;
    numbered_places places;
    VECTOR(struct form) forms;
    VECTOR(struct label) labels;
    VECTOR(struct stored_listing) listings; /* And one more, for the ends of the last. */
    struct arena arena;
};

static bool resolve_uses(uint32_t *uses, size_t count, size_t entries)
{
    uint32_t unused = 0;
    for (size_t i = 0; i < count; i++) {
        uses[i] = uses[i] ? uses[i] - 1 : unused++;
        if (uses[i] >= entries)
            return false;
    }
    return true;
}

static bool read_forms(struct code_batch *batch)
{
    const Native__Forms *table = batch->message->forms;
    struct cursor code = cursor_over((struct bytes){table->code.data, table->code.len});
    for (size_t i = 0; i < table->n_size; i++) {
        struct bytes bytes = cursor_take(&code, table->size[i]);
        uint32_t kind = column_at(table, kind, i), reference = column_at(table, reference, i);
        if (!bytes.size || kind > LINE_DATA || reference > REFERENCE_IMMEDIATE)
            return false;
        vector_push(&batch->forms,
                    {bytes, kind, reference, reference && column_at(table, hops, i)});
    }
    return resolve_uses(batch->message->lines->form, batch->message->lines->n_form, table->n_size);
}

static bool read_labels(struct code_batch *batch)
{
    const Native__Labels *table = batch->message->labels;
    uint64_t address = 0, names[2] = {0};
    for (size_t i = 0; i < table->n_address; i++) {
        struct reference label = {.address = address += table->address[i]};
        bool numbered = column_at(table, numbered, i);
        if (!strings_find(&batch->strings, names[numbered] += column_at(table, name, i),
                          &label.name) ||
            !strings_find(&batch->strings, column_at(table, content, i), &label.content))
            return false;
        vector_push(&batch->labels, {label, numbered && label.name});
    }
    return resolve_uses(batch->message->label_uses, batch->message->n_label_uses, table->n_address);
}

/* Moves past the entries of one listing. False if the tables do not hold that many. */
static bool advance(const struct code_batch *batch, size_t listing, struct starts *at)
{
    const Native__Code *code = batch->message;
    struct starts from = *at;
    at->part += column_at(code->listings, part_count, listing);
    at->jump += column_at(code->listings, case_count, listing);
    at->source += column_at(code->listings, source_count, listing);
    if (at->part > code->parts->n_start || at->jump > code->cases->n_jump ||
        at->source > code->sources->n_path)
        return false;

    for (size_t i = from.part; i < at->part; i++)
        at->line += column_at(code->parts, line_count, i);
    for (size_t i = from.source; i < at->source; i++)
        at->source_line += column_at(code->sources, line_count, i);
    if (at->line > code->lines->n_form || at->source_line > code->source_lines->n_number)
        return false;

    for (size_t i = from.line; i < at->line; i++) {
        const struct form *form = &batch->forms.items[code->lines->form[i]];
        at->byte += form->bytes.size;
        at->hop += form->hops;
        at->label_use += form->reference != REFERENCE_NONE && !form->hops;
    }
    return at->byte <= NATIVE_MAX_MESSAGE_SIZE && at->hop <= code->n_hops &&
           at->label_use <= code->n_label_uses;
}

static bool read_directory(struct code_batch *batch)
{
    const Native__Listings *table = batch->message->listings;
    struct starts at = {0};
    for (size_t i = 0; i < table->n_module; i++) {
        struct stored_listing listing = {.starts = at};
        if (!strings_need(&batch->strings, table->module[i], &listing.module) ||
            !advance(batch, i, &at))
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
                 read_forms(batch) && read_labels(batch) && read_directory(batch);
    return valid ? TAKE(batch) : NULL;
}

void code_batch_destroy(struct code_batch *batch)
{
    vector_deinit(&batch->strings);
    vector_deinit(&batch->places);
    vector_deinit(&batch->forms);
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
    uint8_t *bytes;             /* Of all its parts. */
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

static const struct form *form_of(const struct loader *loader, size_t line)
{
    return &loader->batch->forms.items[loader->code->lines->form[loader->at.line + line]];
}

/* Lays the lines out, as yet with the bytes of their forms. */
static bool load_parts(struct loader *loader)
{
    const Native__Parts *table = loader->code->parts;
    struct listing *listing = loader->listing;
    uint8_t *bytes = loader->bytes;
    link_addr start = 0;
    for (size_t i = loader->at.part; i < loader->end.part; i++) {
        struct listing_part part = {
            start += table->start[i], {bytes}, column_at(table, section_start, i)};
        for (size_t left = column_at(table, line_count, i); left > 0; left--) {
            const struct form *form = form_of(loader, listing->lines.count);
            vector_push(&listing->lines, {part.start + part.code.size,
                                          {bytes, form->bytes.size},
                                          form->kind,
                                          {form->reference}});
            bytes = mempcpy(bytes, form->bytes.data, form->bytes.size);
            part.code.size += form->bytes.size;
        }
        if (part.start + part.code.size < part.start)
            return false;
        vector_push(&listing->parts, part);
    }
    return true;
}

static void load_label(struct loader *loader, const struct label *label,
                       struct reference *reference)
{
    const struct reference *stored = &label->reference;
    reference->address = stored->address;
    reference->content = own_string(loader, stored->content);
    reference->name = own_string(loader, stored->name);
    if (!label->numbered)
        return;
    union map_value *name = map_slot(&loader->strings, (uintptr_t)label);
    if (!name->pointer)
        name->pointer =
            arena_format(&loader->listing->arena, "%s+0x%" PRIx64, stored->name, stored->address);
    reference->name = name->pointer;
}

static bool load_references(struct loader *loader)
{
    struct listing_line *lines = loader->listing->lines.items;
    for (size_t i = 0; i < loader->listing->lines.count; i++) {
        struct reference *reference = &lines[i].reference;
        if (form_of(loader, i)->hops) {
            size_t target = i + loader->code->hops[loader->at.hop++];
            if (target >= loader->listing->lines.count)
                return false;
            reference->address = lines[target].address;
        } else if (reference->kind != REFERENCE_NONE) {
            uint32_t index = loader->code->label_uses[loader->at.label_use++];
            load_label(loader, &loader->batch->labels.items[index], reference);
        }
        code_shift_tail(&lines[i], loader->bytes + (lines[i].bytes.data - loader->bytes), 1);
    }
    return true;
}

static bool load_places(struct loader *loader)
{
    uint64_t place = 0;
    for (size_t i = 0; i < loader->listing->lines.count; i++) {
        place += column_at(loader->code->lines, place, loader->at.line + i);
        if (place > loader->batch->places.count)
            return false;
        loader->listing->lines.items[i].place = own_place(loader, place);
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
    loader.bytes = arena_array(&listing->arena, uint8_t, loader.end.byte - loader.at.byte);
    listing->module = own_string(&loader, stored->module);
    listing->is_excerpt = column_at(batch->message->listings, excerpt, index);
    load_cases(&loader);
    bool valid = load_parts(&loader) && load_references(&loader) && load_places(&loader) &&
                 load_sources(&loader);
    map_deinit(&loader.strings);
    map_deinit(&loader.places);
    return valid;
}
