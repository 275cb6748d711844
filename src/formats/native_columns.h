/*
 * The conventions of profile.proto that Tables and Code share: columns, steps, strings and places.
 *
 * A message under construction lives on the heap, and protobuf_c_message_free_unpacked frees it.
 */
#pragma once

#include "base/interner.h"
#include "binary/place.h"
#include "formats/native_frame.h"
#include "formats/profile.pb-c.h"

/* A new message, which has an empty message in each field that takes one. */
void *message_create(const ProtobufCMessageDescriptor *type);
void message_destroy(void *message);

/* Gives each absent field that takes a message an empty one. */
void message_complete(void *message, struct arena *arena);

/* A column's capacity is its length rounded up to a power of two. */
#define column_add(table, column, value)                                                           \
    do {                                                                                           \
        size_t length_ = (table)->n_##column++;                                                    \
        if ((length_ & (length_ - 1)) == 0)                                                        \
            (table)->column =                                                                      \
                memory_resize((table)->column, 2 * length_, sizeof *(table)->column);              \
        (table)->column[length_] = (value);                                                        \
    } while (0)

#define column_at(table, column, index) ((index) < (table)->n_##column ? (table)->column[index] : 0)

/* Drops the zeros at the end, which a reader supplies. */
#define column_trim(table, column)                                                                 \
    while ((table)->n_##column && !(table)->column[(table)->n_##column - 1])                       \
    (table)->n_##column--

/* The step from `*previous` to `value`, which becomes the previous one. */
static inline int64_t step_to(uint64_t *previous, uint64_t value)
{
    uint64_t step = value - *previous;
    *previous = value;
    return (int64_t)step;
}

/* What a "string" column holds for a string, which may be NULL. */
uint32_t strings_number(struct interner *strings, const char *string);

/* The strings from `first` up to `end`, each with its NUL, in new memory. */
ProtobufCBinaryData strings_pack(const struct interner *strings, size_t first, size_t end);

/* Appends pointers into `packed`. False if its last string has no end. */
bool strings_unpack(ProtobufCBinaryData packed, string_vector *strings);

/* The string that a "string" column means. False if there is no such string. */
bool strings_find(const string_vector *strings, uint64_t number, const char **string);
/* The same, where a string must be given. */
bool strings_need(const string_vector *strings, uint64_t number, const char **string);

/* A place whose caller is known by its number: its index plus 1, or 0 for none. */
struct numbered_place {
    const char *function, *file;
    uint64_t line;
    uint32_t caller;
    uint32_t depth; /* The length of its chain. */
};

typedef VECTOR(struct numbered_place) numbered_places;

/* Appends the entries. False if one is malformed or lies too deep. */
bool places_unpack(const Native__Places *table, const string_vector *strings,
                   numbered_places *places);
