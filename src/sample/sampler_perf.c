#include "sample/perf_source.h"
#include "sample/sampler.h"

#include <stdlib.h>

struct perf_sampler {
    struct sampler sampler;
    const struct sampler_options *options;
    struct target *target;
    struct perf_source *source;
};

static void describe(const struct sampler *sampler, struct profile *profile)
{
    const struct perf_sampler *self = (const struct perf_sampler *)sampler;
    profile_add_metric(profile, &(struct metric){.name = "samples",
                                                 .event = perf_source_event(self->source),
                                                 .kind = METRIC_SAMPLED,
                                                 .frequency = self->options->frequency});
}

static bool follow(struct sampler *sampler, int milliseconds, event_vector *events)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    perf_source_wait(self->source, target_descriptor(self->target), milliseconds);
    perf_source_read(self->source, events);
    return target_attend(self->target);
}

static bool stop(struct sampler *sampler, event_vector *events)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    bool has_threads = perf_source_has_threads(self->source);
    perf_source_stop(self->source, events);
    return has_threads;
}

static void destroy(struct sampler *sampler)
{
    struct perf_sampler *self = (struct perf_sampler *)sampler;
    perf_source_destroy(self->source);
    free(self);
}

struct error *sampler_open_perf(const struct sampler_options *options, struct target *target,
                                struct sampler **opened)
{
    struct perf_request request = {target->id, options->event, options->frequency};
    struct perf_source *source;
    TRY(perf_source_create(&request, &source));
    struct perf_sampler *self = memory_get(sizeof *self);
    *self = (struct perf_sampler){{describe, follow, stop, destroy}, options, target, source};
    *opened = &self->sampler;
    return NULL;
}
