/*
 * The ring through which the kernel hands over the records of a perf event. The kernel moves its
 * head and we move its tail; when the ring is full, the kernel drops records and counts them.
 */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

#include <linux/perf_event.h>

struct perf_ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* Of the data: a power of two. */
};

/* Sets errno if it fails. */
bool perf_ring_map(struct perf_ring *ring, int descriptor, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

/*
 * Passes each record that is there now to `consume`, and gives its room back to the kernel. One
 * that wraps around the ring's end is put together in `scratch`.
 */
void perf_ring_drain(struct perf_ring *ring, struct text *scratch,
                     void (*consume)(void *context, struct bytes record), void *context);
