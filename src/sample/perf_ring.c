#include "sample/perf_ring.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

bool perf_ring_map(struct perf_ring *ring, int descriptor, size_t size)
{
    size_t page = getpagesize();
    void *start = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED)
        return false;
    *ring = (struct perf_ring){.control = start, .data = (uint8_t *)start + page, .size = size};
    return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, getpagesize() + ring->size);
}

/* Records are aligned to the size of their header, so a header never wraps. */
static struct bytes record_at(const struct perf_ring *ring, uint64_t position, struct text *scratch)
{
    size_t offset = position & (ring->size - 1), before_end = ring->size - offset;
    struct perf_event_header header;
    memcpy(&header, ring->data + offset, sizeof header);
    assert(header.size >= sizeof header);
    if (header.size <= before_end)
        return (struct bytes){ring->data + offset, header.size};
    text_clear(scratch);
    text_add_bytes(scratch, ring->data + offset, before_end);
    text_add_bytes(scratch, ring->data, header.size - before_end);
    return (struct bytes){(const uint8_t *)scratch->chars, header.size};
}

void perf_ring_drain(struct perf_ring *ring, struct text *scratch,
                     void (*consume)(void *context, struct bytes record), void *context)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->control->data_tail; tail < head;) {
        struct bytes record = record_at(ring, tail, scratch);
        consume(context, record);
        tail += record.size;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
}
