/*
 * A sampler is a source of events about a target, whatever means it uses. While it samples it also
 * attends to the target, since a tracer cannot leave that to another.
 */
#pragma once

#include "process/target.h"
#include "profile/profile.h"
#include "sample/event.h"

enum sampler_choice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE };

struct sampler_options {
    enum sampler_choice choice;
    const char *event; /* A list with commas, or NULL for the best that there is. */
    uint32_t frequency;
    bool with_waiting; /* Only with ptrace: threads that are blocked, as a second metric. */

    /* Only for perf events: see struct perf_request. */
    uint64_t period;
    bool without_kernel, everything;
    const char *cgroup;
};

/* The first member of each kind of sampler. */
struct sampler {
    /* Adds the metrics that its samples belong to. */
    void (*describe)(const struct sampler *sampler, struct profile *profile);
    /* Waits at most so long, and appends events. Returns whether the target is over. */
    bool (*follow)(struct sampler *sampler, int milliseconds, event_vector *events);
    /* Appends the last events. Returns whether any thread that it followed is still alive. */
    bool (*stop)(struct sampler *sampler, event_vector *events);
    void (*destroy)(struct sampler *sampler);
};

/* Before the target is released. The options and the target must outlive the sampler. */
struct error *sampler_open_perf(const struct sampler_options *options, struct target *target,
                                struct sampler **opened);
struct error *sampler_open_ptrace(const struct sampler_options *options, struct target *target,
                                  struct sampler **opened);

/* The one that the options ask for. Where that is left open, ptrace if perf events are refused. */
struct error *sampler_open(const struct sampler_options *options, struct target *target,
                           struct sampler **opened, struct warnings *warnings);
