#include "base/ranges.h"

#include "base/memory.h"

#include <sys/param.h>

void ranges_add(range_table *table, link_addr start, link_addr end, uint64_t id)
{
    if (start < end)
        vector_push(table, {start, end, id});
}

static int compare_losers_first(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: COMPARE(a->id, b->id);
}

/* Gives the addresses from `from` to `to` to the topmost of the open ranges that hold them. */
static void hand_out(range_table *open, link_addr from, link_addr to, range_table *flat)
{
    while (open->count && from < to) {
        const struct range *top = vector_last(open);
        link_addr end = MIN(top->end, to);
        ranges_add(flat, from, end, top->id);
        from = MAX(from, end);
        if (top->end <= to)
            open->count--;
    }
}

void ranges_seal(range_table *table)
{
    vector_sort(table, compare_losers_first);
    CLEANUP(vector_deinit) range_table open = {0};
    range_table flat = {0};
    vector_reserve(&flat, table->count);
    link_addr done = 0;
    vector_each (range, table) {
        hand_out(&open, done, range->start, &flat);
        done = range->start;
        vector_push(&open, *range);
    }
    hand_out(&open, done, UINT64_MAX, &flat);
    vector_deinit(table);
    *table = flat;
}

size_t ranges_first_after(const range_table *table, link_addr address)
{
    return address == UINT64_MAX ? table->count : vector_lower_bound(table, end, address + 1);
}

const struct range *ranges_find(const range_table *table, link_addr address)
{
    size_t at = ranges_first_after(table, address);
    return at < table->count && table->items[at].start <= address ? &table->items[at] : NULL;
}
