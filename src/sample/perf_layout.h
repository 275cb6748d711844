/*
 * The kernel's records in a perf.data file. Unlike those that we ask for ourselves, they may have
 * any layout that perf_event_open(2) describes, and another one for each event.
 */
#pragma once

#include "sample/event.h"
#include "sample/perf_file.h"

/*
 * The event points into the record. Its metric is the index of the file's event, its weight the
 * period, and its time 0 if the record has none. False if the record is malformed.
 */
bool perf_layout_parse_sample(const struct perf_file *file, struct bytes record,
                              struct event *event);

/* The time of any other record of the kernel's, or 0. */
uint64_t perf_layout_time_of(const struct perf_file *file, struct bytes record);
