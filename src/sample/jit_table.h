/*
 * The functions that a runtime says it has generated in one process.
 *
 * A runtime reuses addresses, and never says that it has freed one. So nothing is removed: at each
 * address the last function that was announced by a given time is the one that counts.
 */
#pragma once

#include "base/address.h"
#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"

#define JIT_FUNCTION_LIMIT (UINT64_C(1) << 30)

/* It holds from its offset to that of the next. */
struct jit_line {
    uint64_t offset; /* From the function's start. */
    const char *file;
    uint32_t line;
};

/* It does not change once another thread has been told of it. */
struct jit_function {
    struct run_addr start;
    uint64_t size; /* At most JIT_FUNCTION_LIMIT. */
    uint64_t time; /* From when it was there; 0 if that is not known. */
    const char *name;
    struct bytes code;            /* All of it, or none. */
    const struct jit_line *lines; /* By offset. */
    size_t line_count;
    bool was_sought; /* Its code was looked for in the live process. */
};

/* Zero is an empty table. */
struct jit_table {
    struct map buckets;
    uint32_t size_classes; /* A bit for each that is in use. */
    uint64_t count;
    struct arena arena; /* Also for what the functions point to. */
};

/* Gives the table's own copy, which never moves. */
struct jit_function *jit_table_add(struct jit_table *table, const struct jit_function *function);

/* The function that held `address` at `time`, or NULL. */
struct jit_function *jit_table_find(const struct jit_table *table, struct run_addr address,
                                    uint64_t time);

void jit_table_deinit(struct jit_table *table);
