#include "view/listing_view.h"

struct writer {
    const struct listing_subject *subject;
    enum x86_syntax syntax;
    struct map chains; /* From a place to its "inlined" array, which instructions share. */
    struct map tables; /* From the address of a jump to its "cases" array. */
    struct text scratch;
};

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, allocated(value));
}

static void set_file_and_line(json_t *object, const struct place *place)
{
    set(object, "file", json_text(place ? place->file : NULL));
    set(object, "line", place && place->line ? json_integer(place->line) : json_null());
}

/* Innermost first: each inlined function, and the place from which it was called. */
static json_t *inlined_chain(struct writer *writer, const struct place *place)
{
    union map_value *known = map_slot(&writer->chains, (uintptr_t)place);
    if (!known->pointer) {
        known->pointer = allocated(json_array());
        for (; place && place->caller; place = place->caller) {
            json_t *call = json_pack("{so}", "name", json_text(place->function));
            set_file_and_line(call, place->caller);
            json_array_append_new(known->pointer, call);
        }
    }
    return json_incref(known->pointer);
}

/* Appends ` <name>`, if the address has one. */
static void add_reference_name(const struct listing *listing, const struct reference *reference,
                               struct text *text)
{
    const struct listing_part *part = listing_part_at(listing, reference->address);
    if (part && listing->is_excerpt)
        part = listing->parts.items;
    if (reference->name) {
        text_add_format(text, " <%s>", reference->name);
    } else if (part) {
        text_add_format(text, " <%s%s", listing->name, part > listing->parts.items ? ".cold" : "");
        if (reference->address > part->start) {
            text_add(text, "+0x");
            text_add_hex(text, reference->address - part->start, 1);
        }
        text_add_char(text, '>');
    }
}

static json_t *instruction_text(struct writer *writer, const struct listing_line *line)
{
    const struct listing *listing = writer->subject->listing;
    const struct reference *reference = &line->reference;
    struct text *text = &writer->scratch;
    text_clear(text);
    listing_print_line(listing, line, writer->syntax, NULL, text);
    if (reference->kind == REFERENCE_TARGET) {
        add_reference_name(listing, reference, text);
    } else if (reference->kind && listing->parts.items[0].section_start) {
        /* In an object the number is not yet filled in, and only its name means something. */
        if (reference->name || listing_part_at(listing, reference->address))
            text_add(text, " #");
        add_reference_name(listing, reference, text);
    } else if (reference->kind == REFERENCE_DISPLACEMENT && strstr(text_string(text), "rip")) {
        text_add(text, " # ");
        text_add_hex(text, reference->address, 1);
        add_reference_name(listing, reference, text);
    }
    return json_text_of_bytes(text->chars, text->length);
}

static json_t *hex_of(struct writer *writer, struct bytes bytes)
{
    text_clear(&writer->scratch);
    for (size_t i = 0; i < bytes.size; i++)
        text_add_hex(&writer->scratch, bytes.data[i], 2);
    return json_string_nocheck(text_string(&writer->scratch));
}

static json_t *by_metric(const struct listing_costs *costs, const uint64_t *values)
{
    json_t *object = allocated(json_object());
    for (size_t metric = 0; metric < costs->annotation->metric_count; metric++)
        json_object_set_new(object, costs->metrics[metric].name, json_integer(values[metric]));
    return object;
}

static json_t *instruction(struct writer *writer, size_t index)
{
    const struct listing *listing = writer->subject->listing;
    const struct listing_line *line = &listing->lines.items[index];
    json_t *object = allocated(json_object());
    set(object, "address", json_address(listing_shown_address(listing, line->address)));
    set(object, "bytes", hex_of(writer, line->bytes));
    set(object, "text", instruction_text(writer, line));
    set_file_and_line(object, line->place);
    set(object, "source", json_text(listing_source_text(listing, line->place)));
    set(object, "inlined", inlined_chain(writer, line->place));
    set(object, "reference", json_text(line->reference.name));
    set(object, "comment", json_text(line->reference.content));
    json_t *cases = map_get(&writer->tables, line->address).pointer;
    if (cases)
        set(object, "cases", json_incref(cases));

    const struct listing_costs *costs = writer->subject->costs;
    if (costs) {
        size_t first = index * costs->annotation->metric_count;
        set(object, "counts", by_metric(costs, costs->annotation->self + first));
        if (!costs->lacks_stacks)
            set(object, "total", by_metric(costs, costs->annotation->total + first));
    }
    return object;
}

static void release_all(struct map *map)
{
    for (struct map_entry *entry = NULL; (entry = map_next(map, entry));)
        json_decref(entry->value.pointer);
    map_deinit(map);
}

static json_t *instructions(const struct listing_subject *subject, enum x86_syntax syntax)
{
    const struct listing *listing = subject->listing;
    struct writer writer = {subject, syntax};
    vector_each (entry, &listing->cases) {
        union map_value *table = map_slot(&writer.tables, entry->jump);
        table->pointer = table->pointer ?: allocated(json_array());
        json_array_append_new(table->pointer,
                              json_address(listing_shown_address(listing, entry->target)));
    }
    json_t *array = allocated(json_array());
    for (size_t index = 0; index < listing->lines.count; index++)
        if (listing_subject_has(subject, index))
            json_array_append_new(array, instruction(&writer, index));
    release_all(&writer.chains);
    release_all(&writer.tables);
    text_deinit(&writer.scratch);
    return array;
}

static void set_costs(json_t *object, const struct listing_subject *subject)
{
    const struct annotation *annotation = subject->costs->annotation;
    CLEANUP(freep) uint64_t *self = memory_zeroed(annotation->metric_count + 1, sizeof *self);
    for (size_t metric = 0; metric < annotation->metric_count; metric++)
        self[metric] = listing_subject_self(subject, metric);
    set(object, "excerpt", json_boolean(subject->listing->is_excerpt));
    set(object, "self", by_metric(subject->costs, self));
    if (!subject->focus) {
        if (!subject->costs->lacks_stacks)
            set(object, "total", by_metric(subject->costs, annotation->function_total));
        set(object, "unlisted", by_metric(subject->costs, annotation->unlisted));
    }
}

json_t *listing_view_json(const struct listing_subject *subject,
                          const struct listing_options *options)
{
    const struct listing *listing = subject->listing;
    json_t *object = allocated(json_object()), *aliases = allocated(json_array());
    if (!subject->inlined_into)
        vector_each (alias, &listing->aliases)
            json_array_append_new(aliases, json_text(*alias));
    set(object, "name", json_text(subject->name ?: listing->name));
    set(object, "symbol", json_text(subject->inlined_into ? NULL : listing->symbol));
    set(object, "module", json_text(listing->module));
    set(object, "aliases", aliases);
    set(object, "inlined_into", json_text(subject->inlined_into));
    if (subject->is_resolver && !subject->inlined_into)
        set(object, "resolver", json_true());
    if (subject->inlined_into && subject->file) {
        set(object, "call_file", json_text(subject->file));
        set(object, "call_line", json_integer(subject->line));
    }
    if (subject->costs)
        set_costs(object, subject);
    set(object, "instructions", instructions(subject, options->syntax));
    return object;
}
