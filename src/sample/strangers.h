/*
 * When all processes are sampled, a stranger is one whose start we did not see: it is older than
 * the recording, or has moved into the cgroup. It gets a census when it first shows itself, so the
 * many processes that sleep throughout cost nothing. Zero knows no process.
 */
#pragma once

#include "base/map.h"
#include "sample/event.h"

struct strangers {
    struct map processes; /* From an id to how well it is known. */
};

/* Inserts a census before the first event that needs it, and drops the samples of idle time. */
void strangers_introduce(struct strangers *strangers, event_vector *events);
void strangers_deinit(struct strangers *strangers);
