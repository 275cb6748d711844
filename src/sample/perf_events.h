/* The events that can drive sampling, under the names that perf gives them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { PERF_EVENTS_LIMIT = 16, PERF_EVENT_NAME_SIZE = 32, PERF_HIGHEST_PRECISION = 3 };

struct perf_event {
    char name[PERF_EVENT_NAME_SIZE];
    uint64_t config; /* These two as in perf_event_attr. */
    uint32_t type;
    bool rare;      /* Each one can have a sample. */
    bool in_kernel; /* It happens nowhere else. */
};

typedef VECTOR(struct perf_event) perf_events;

/* All that have a name. */
const struct perf_event *perf_events_generic(size_t *count);

/* Appends the events of a list with commas, but none twice. */
struct error *perf_events_parse(const char *list, perf_events *events);

/* Whether it takes a counter of the processor. */
bool perf_events_need_hardware(const struct perf_event *event);

/* The generic name of an event, or else one made of its numbers. Free it. */
char *perf_events_name(uint32_t type, uint64_t config);
