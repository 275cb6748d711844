#include "formats/native_columns.h"

#include <string.h>

static ProtobufCMessage **part_of(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_MESSAGE ? (void *)((char *)message + field->offset)
                                                  : NULL;
}

void *message_create(const ProtobufCMessageDescriptor *type)
{
    ProtobufCMessage *message = memory_get(type->sizeof_message);
    protobuf_c_message_init(type, message);
    for (size_t i = 0; i < type->n_fields; i++) {
        ProtobufCMessage **part = part_of(message, &type->fields[i]);
        if (part)
            *part = message_create(type->fields[i].descriptor);
    }
    return message;
}

void message_destroy(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

void message_complete(void *message, struct arena *arena)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    for (size_t i = 0; i < type->n_fields; i++) {
        ProtobufCMessage **part = part_of(message, &type->fields[i]);
        if (!part || *part)
            continue;
        const ProtobufCMessageDescriptor *part_type = type->fields[i].descriptor;
        *part = arena_get(arena, 1, part_type->sizeof_message);
        protobuf_c_message_init(part_type, *part);
    }
}

uint32_t strings_number(struct interner *strings, const char *string)
{
    return string ? interner_add(strings, string, strlen(string)) + 1 : 0;
}

ProtobufCBinaryData strings_pack(const struct interner *strings, size_t first, size_t end)
{
    size_t size = 0;
    for (size_t i = first; i < end; i++)
        size += strings->keys.items[i].size + 1;
    ProtobufCBinaryData packed = {size, memory_get(size)};
    uint8_t *at = packed.data;
    for (size_t i = first; i < end; i++)
        at = mempcpy(at, strings->keys.items[i].bytes, strings->keys.items[i].size + 1);
    return packed;
}

bool strings_unpack(ProtobufCBinaryData packed, string_vector *strings)
{
    struct cursor cursor = cursor_over((struct bytes){packed.data, packed.len});
    while (cursor_left(&cursor) && !cursor.failed)
        vector_push(strings, cursor_string(&cursor));
    return !cursor.failed;
}

bool strings_find(const string_vector *strings, uint64_t number, const char **string)
{
    if (number > strings->count)
        return false;
    *string = number ? strings->items[number - 1] : NULL;
    return true;
}

bool strings_need(const string_vector *strings, uint64_t number, const char **string)
{
    return number && strings_find(strings, number, string);
}

bool places_unpack(const Native__Places *table, const string_vector *strings,
                   numbered_places *places)
{
    uint64_t line = 0;
    for (size_t i = 0; i < table->n_line; i++) {
        struct numbered_place place = {.line = line += table->line[i], .depth = 1};
        uint32_t back = column_at(table, caller, i);
        if (back > places->count ||
            !strings_find(strings, column_at(table, file, i), &place.file) ||
            !strings_find(strings, column_at(table, function, i), &place.function))
            return false;
        if (back) {
            place.caller = places->count - back + 1;
            place.depth += places->items[place.caller - 1].depth;
        }
        if (place.depth > NATIVE_MAX_INLINE_DEPTH)
            return false;
        vector_push(places, place);
    }
    return true;
}
