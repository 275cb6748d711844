#include "sample/sampler.h"

#include "base/text.h"

/* The first option that ptrace cannot serve, or NULL. */
static const char *need_for_perf(const struct sampler_options *options)
{
    if (options->choice == SAMPLER_PERF)
        return "--sampler perf";
    if (options->everything)
        return options->cgroup ? "--cgroup" : "-a";
    return options->event && !string_equals(options->event, "cpu-clock") ? "-e" : NULL;
}

struct error *sampler_open(const struct sampler_options *options, struct target *target,
                           struct sampler **opened, struct warnings *warnings)
{
    const char *need = need_for_perf(options);
    if (options->with_waiting || options->choice == SAMPLER_PTRACE) {
        if (need)
            return error_new("%s samples with ptrace, but %s needs perf events; leave one out",
                             options->with_waiting ? "--wall" : "--sampler ptrace", need);
        return sampler_open_ptrace(options, target, opened);
    }

    struct error *error = sampler_open_perf(options, target, opened);
    if (!error || error->kind != ERROR_REFUSED || need)
        return error;
    CLEANUP(error_destroyp) struct error *refusal = error;
    CLEANUP(error_destroyp) struct error *failure = sampler_open_ptrace(options, target, opened);
    if (failure)
        return error_new("%s. Nor does ptrace work: %s", refusal->message, failure->message);
    warnings_add(warnings, "sampling with ptrace, since %s", refusal->message);
    return NULL;
}
