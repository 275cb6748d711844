/*
 * Opening perf events: finding what this kernel, this processor and this user's limits allow, and
 * saying why when that is nothing.
 *
 * The events follow a process and all that it starts, from its next exec on, in user space only.
 * The kernel allows that only with a ring for each processor; we use two, one for each stream.
 */
#pragma once

#include "base/error.h"
#include "sample/perf_record.h"
#include "sample/perf_ring.h"

#include <sys/types.h>

struct perf_request {
    pid_t process;
    const char *event; /* NULL for the best that there is. */
    uint32_t frequency;
};

/* One open perf event with its ring. */
struct perf_tap {
    enum perf_stream stream;
    int descriptor;
    struct perf_ring ring;
    uint64_t lost; /* As far as its ring has told. */
    bool hung_up;  /* All the threads that it followed have ended. */
};

typedef VECTOR(struct perf_tap) perf_taps;

/* Gives the name of the event that was opened. */
struct error *perf_open(const struct perf_request *request, perf_taps *taps, const char **event);
void perf_close(perf_taps *taps);
