/*
 * An arena holds many small things that die together with their owner. Zero is an empty arena.
 * What it hands out is zeroed, aligned to 8 bytes, and never moves.
 */
#pragma once

#include "base/memory.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

void *arena_get(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define arena_array(arena, type, count) ((type *)arena_get(arena, count, sizeof(type)))
#define arena_new(arena, type, ...) ((type *)arena_copy(arena, &(type){__VA_ARGS__}, sizeof(type)))

/* Each copy is followed by a NUL, so that part of a string becomes a string. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *string);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

void arena_deinit(struct arena *arena);
