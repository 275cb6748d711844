/*
 * Functions are filed by size class, in buckets as wide as the class's largest. So each lies in at
 * most two buckets, and a bucket holds only a few that were there at one time.
 */
#include "sample/jit_table.h"

enum { SMALLEST_CLASS = 6, LARGEST_CLASS = 30 };

struct filed {
    struct jit_function *function;
    uint64_t order;
    const struct filed *earlier;
};

static uint64_t bucket_of(uint64_t address, unsigned size_class)
{
    return address >> size_class << SMALLEST_CLASS | size_class;
}

static void file_in(struct jit_table *table, uint64_t bucket, struct jit_function *function)
{
    union map_value *latest = map_slot(&table->buckets, bucket);
    latest->pointer =
        arena_new(&table->arena, struct filed, function, table->count, latest->pointer);
}

struct jit_function *jit_table_add(struct jit_table *table, const struct jit_function *function)
{
    struct jit_function *copy = arena_copy(&table->arena, function, sizeof *function);
    if (!copy->size)
        return copy;
    unsigned size_class = SMALLEST_CLASS;
    while (copy->size > UINT64_C(1) << size_class)
        size_class++;
    uint64_t first = bucket_of(copy->start.value, size_class);
    uint64_t last = bucket_of(copy->start.value + copy->size - 1, size_class);
    table->size_classes |= UINT32_C(1) << size_class;
    table->count++;
    file_in(table, first, copy);
    if (last != first)
        file_in(table, last, copy);
    return copy;
}

static bool held(const struct jit_function *function, struct run_addr address, uint64_t time)
{
    return address.value - function->start.value < function->size && function->time <= time;
}

struct jit_function *jit_table_find(const struct jit_table *table, struct run_addr address,
                                    uint64_t time)
{
    const struct filed *best = NULL;
    for (unsigned size_class = SMALLEST_CLASS; size_class <= LARGEST_CLASS; size_class++) {
        if (!(table->size_classes >> size_class & 1))
            continue;
        const struct filed *filed =
            map_get(&table->buckets, bucket_of(address.value, size_class)).pointer;
        while (filed && !held(filed->function, address, time))
            filed = filed->earlier;
        if (filed && (!best || filed->order > best->order))
            best = filed;
    }
    return best ? best->function : NULL;
}

void jit_table_deinit(struct jit_table *table)
{
    map_deinit(&table->buckets);
    arena_deinit(&table->arena);
}
