/* Where events come from: from processes that are running, or from a recording of the past. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct origin {
    bool is_past;   /* Its process ids mean nothing now. */
    uint64_t began; /* Of the present, on CLOCK_REALTIME. */

    /* Of a recording: */
    uint64_t ended;       /* No later than this, on CLOCK_REALTIME. */
    uid_t owner;          /* Of its file. */
    bool has_other_clock; /* Its times are not on CLOCK_MONOTONIC. */
    bool has_other_kernel;
};
