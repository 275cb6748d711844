#include "base/clock.h"
#include "sample/census.h"
#include "sample/perf_source.h"
#include "sample/sampler.h"
#include "sample/strangers.h"
#include "sample/urgency.h"

#include <stdlib.h>
#include <sys/param.h>

/* A process must be looked at soon after its first sample, before it changes or ends. */
enum { STRANGER_MILLISECONDS = 20 };

struct perf_sampler {
    struct sampler sampler;
    struct perf_request request;
    struct target *target;
    struct perf_source *source;
    struct strangers strangers;
    uint64_t opened_at;
    bool needs_census;
};

static void describe(const struct sampler *sampler, struct profile *profile)
{
    const struct perf_sampler *self = (const struct perf_sampler *)sampler;
    const struct perf_grant *grant = perf_source_grant(self->source);
    profile->run.with_kernel = grant->with_kernel;
    vector_each (event, &grant->events) {
        struct metric metric = {event->name, event->name, METRIC_ESTIMATED};
        if (perf_counts_samples(&self->request, event))
            metric =
                (struct metric){"samples", event->name, METRIC_SAMPLED, self->request.frequency};
        profile_add_metric(profile, &metric);
    }
    if (self->request.everything) {
        CLEANUP(freep)
        char *title = string_format("All processes%s%s", self->request.cgroup ? " of " : "",
                                    self->request.cgroup ?: "");
        profile->run.command = profile_string(profile, title);
    }
}

static bool follow(struct sampler *sampler, int milliseconds, event_vector *events)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    if (self->needs_census) {
        self->needs_census = false;
        census_take(self->target->id, self->opened_at, events);
        return false; /* At once, so that its files are opened while it is there. */
    }
    if (self->request.everything)
        milliseconds = MIN(milliseconds, STRANGER_MILLISECONDS);
    perf_source_wait(self->source, target_descriptor(self->target), milliseconds);
    perf_source_read(self->source, events);
    if (self->request.everything)
        strangers_introduce(&self->strangers, events);
    return target_attend(self->target);
}

static bool stop(struct sampler *sampler, event_vector *events)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    bool has_threads = perf_source_has_threads(self->source);
    perf_source_stop(self->source, events);
    if (self->request.everything)
        strangers_introduce(&self->strangers, events);
    return has_threads && !self->request.everything;
}

static void destroy(struct sampler *sampler)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    perf_source_destroy(self->source);
    strangers_deinit(&self->strangers);
    free(self);
}

struct error *sampler_open_perf(const struct sampler_options *options, struct target *target,
                                struct sampler **opened)
{
    struct perf_request request = {target->id,
                                   options->event,
                                   options->frequency,
                                   options->period,
                                   options->without_kernel,
                                   options->everything,
                                   options->cgroup,
                                   target->id && !target->child};
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    struct perf_source *source;
    TRY(perf_source_create(&request, &source));
    urgency_claim();
    struct perf_sampler *self = memory_get(sizeof *self);
    *self = (struct perf_sampler){
        {describe, follow, stop, destroy},   request, target, source, .opened_at = now,
        .needs_census = request.runs_already};
    *opened = &self->sampler;
    return NULL;
}
