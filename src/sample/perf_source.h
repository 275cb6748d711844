/* The source of events that samples through perf_event_open, and merges its rings by time. */
#pragma once

#include "sample/event.h"
#include "sample/perf_open.h"

struct perf_source;

struct error *perf_source_create(const struct perf_request *request, struct perf_source **source);
void perf_source_destroy(struct perf_source *source);

/* The events that drive the sampling. A sample's metric is an index into them. */
const struct perf_grant *perf_source_grant(const struct perf_source *source);

/* Sleeps until a ring wants draining, `other` is readable, or the time has passed. */
void perf_source_wait(struct perf_source *source, int other, int milliseconds);

/* Appends the events whose place in the order is certain. The caller owns them. */
void perf_source_read(struct perf_source *source, event_vector *events);

/* Stops sampling, and appends all the events that are left. */
void perf_source_stop(struct perf_source *source, event_vector *events);

/* Whether any of the threads that it follows is alive. */
bool perf_source_has_threads(struct perf_source *source);
