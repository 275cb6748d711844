#include "formats/native_code.h"

#include <assert.h>

enum { LINE_SIZE = 3 };

static uint32_t number(struct code_writer *writer, const char *string)
{
    size_t known = writer->strings.keys.count;
    uint32_t result = strings_number(&writer->strings, string);
    if (result > known)
        writer->size += vector_last(&writer->strings.keys)->size;
    return result;
}

/* These three give an entry's index plus 1, or 0 for none. */

static uint32_t add_place(struct code_writer *writer, const struct place *place, uint32_t caller)
{
    uint32_t file = number(writer, place->file), function = number(writer, place->function);
    uint64_t key[] = {place->line, map_pair(file, function), caller};
    uint32_t index = interner_add(&writer->places, key, sizeof key);
    Native__Places *out = writer->message->places;
    if (index == out->n_line) {
        column_add(out, line, step_to(&writer->place_line, place->line));
        column_add(out, file, file);
        column_add(out, function, function);
        column_add(out, caller, caller ? index + 1 - caller : 0);
    }
    return index + 1;
}

static uint32_t add_chain(struct code_writer *writer, const struct place *place, struct map *known)
{
    CLEANUP(vector_deinit) VECTOR(const struct place *) unknown = {0};
    uint32_t result = 0;
    for (; place && !(result = map_get(known, (uintptr_t)place).id); place = place->caller)
        vector_push(&unknown, place);
    while (unknown.count) {
        place = vector_pop(&unknown);
        result = add_place(writer, place, result);
        map_slot(known, (uintptr_t)place)->id = result;
    }
    return result;
}

static uint32_t add_label(struct code_writer *writer, const struct reference *reference)
{
    if (!reference->name && !reference->content)
        return 0;
    uint32_t name = number(writer, reference->name), content = number(writer, reference->content);
    uint64_t key[] = {reference->address, map_pair(name, content)};
    uint32_t index = interner_add(&writer->labels, key, sizeof key);
    Native__Labels *out = writer->message->labels;
    if (index == out->n_address) {
        column_add(out, address, step_to(&writer->label_address, reference->address));
        column_add(out, name, step_to(&writer->label_name, name));
        column_add(out, content, content);
    }
    return index + 1;
}

static void add_reference(struct code_writer *writer, const struct listing_line *line,
                          uint8_t *stored_bytes)
{
    Native__References *out = writer->message->references;
    uint32_t label = add_label(writer, &line->reference);
    column_add(out, label, label);
    column_add(out, surprise, label ? 0 : line->reference.address - code_expected_target(line));
    if (label)
        code_shift_tail(line, stored_bytes, -1);
}

static void add_code(struct code_writer *writer, const struct listing *listing)
{
    Native__Code *out = writer->message;
    size_t offset = writer->code.count;
    vector_each (part, &listing->parts) {
        column_add(out->parts, start, part->start);
        column_add(out->parts, size, part->code.size);
        column_add(out->parts, section_start, part->section_start);
        vector_reserve(&writer->code, part->code.size);
        if (part->code.size)
            memcpy(writer->code.items + writer->code.count, part->code.data, part->code.size);
        writer->code.count += part->code.size;
        writer->size += part->code.size;
    }

    CLEANUP(map_deinit) struct map known_places = {0};
    uint64_t place = 0;
    vector_each (line, &listing->lines) {
        assert(line->bytes.size <= writer->code.count - offset);
        column_add(out->lines, shape, SHAPE_KINDS * line->bytes.size + line->reference.kind);
        column_add(out->lines, kind, line->kind);
        column_add(out->lines, place, step_to(&place, add_chain(writer, line->place, &known_places)));
        if (line->reference.kind != REFERENCE_NONE)
            add_reference(writer, line, writer->code.items + offset);
        offset += line->bytes.size;
    }
    writer->size += LINE_SIZE * listing->lines.count;
}

static void add_source(struct code_writer *writer, const struct source *source)
{
    Native__Code *out = writer->message;
    column_add(out->sources, path, number(writer, source->path));
    column_add(out->sources, hash, source->hash);
    column_add(out->sources, newer, source->newer);
    column_add(out->sources, line_count, source->line_count);
    uint64_t previous = 0;
    for (size_t i = 0; i < source->line_count; i++) {
        column_add(out->source_lines, number, step_to(&previous, source->lines[i].number));
        column_add(out->source_lines, text, number(writer, source->lines[i].text));
    }
}

uint32_t code_writer_add(struct code_writer *writer, const struct listing *listing)
{
    if (!writer->message)
        writer->message = message_create(&native__code__descriptor);
    Native__Code *out = writer->message;
    Native__Listings *listings = out->listings;
    column_add(listings, name, step_to(&writer->name, number(writer, listing->name)));
    column_add(listings, symbol, step_to(&writer->symbol, number(writer, listing->symbol)));
    column_add(listings, module, number(writer, listing->module));

    size_t references = out->references->n_label;
    vector_each (alias, &listing->aliases)
        column_add(out, aliases, number(writer, *alias));
    add_code(writer, listing);
    uint64_t jump = 0;
    vector_each (entry, &listing->cases) {
        column_add(out->cases, jump, step_to(&jump, entry->jump));
        column_add(out->cases, target, entry->target - entry->jump);
    }
    vector_each (source, &listing->sources)
        add_source(writer, source);

    column_add(listings, alias_count, listing->aliases.count);
    column_add(listings, part_count, listing->parts.count);
    column_add(listings, line_count, listing->lines.count);
    column_add(listings, reference_count, out->references->n_label - references);
    column_add(listings, case_count, listing->cases.count);
    column_add(listings, source_count, listing->sources.count);
    return listings->n_name - 1;
}

const Native__Code *code_writer_seal(struct code_writer *writer)
{
    Native__Code *out = writer->message;
    out->strings = strings_pack(&writer->strings, 0, writer->strings.keys.count);
    out->code = (ProtobufCBinaryData){writer->code.count, writer->code.items};
    writer->code = (byte_vector){0};
    column_trim(out->lines, kind);
    column_trim(out->lines, place);
    return out;
}

void code_writer_deinit(struct code_writer *writer)
{
    message_destroy(writer->message);
    vector_deinit(&writer->code);
    interner_deinit(&writer->strings);
    interner_deinit(&writer->places);
    interner_deinit(&writer->labels);
    *writer = (struct code_writer){0};
}
