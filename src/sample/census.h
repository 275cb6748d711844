/*
 * A census describes a process that runs already, from /proc, as the events that would have told of
 * it. Take it after the sampling has begun, so that no change falls between the two, and give it
 * the time from before, so that it comes ahead of the samples.
 */
#pragma once

#include "process/maps.h"
#include "sample/event.h"

/* Appends its name, its threads and its code. False if its mappings cannot be read. */
bool census_take(pid_t process, uint64_t time, event_vector *events);

/* The event for one executable mapping. The caller owns it. */
struct event *census_mapping(pid_t process, pid_t thread, uint64_t time,
                             const struct memory_map *map);
