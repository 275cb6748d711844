/*
 * A recorder samples one target into a profile: a command that it runs, or a running process.
 *
 * It goes in three steps, so that all that can fail early does so before the command runs, and the
 * caller need not touch its output until the command is known to run.
 */
#pragma once

#include "sample/sampler.h"

struct recorder_options {
    char *const *command; /* Ends with NULL. Or NULL, and then `process` counts. */
    pid_t process;
    struct sampler_options sampler;
    uint64_t duration; /* Nanoseconds after which sampling stops; 0 for no limit. */
    bool with_sources;
};

struct recorder_outcome {
    struct child_end end;
    bool stopped_early;   /* Sampling ended with the duration. */
    bool children_run_on; /* Processes that the command started have outlived it. */
};

struct recorder;

/* Finds the program and opens the sampler. The options must outlive the recorder. */
struct error *recorder_prepare(const struct recorder_options *options, struct recorder **prepared,
                               struct warnings *warnings);

/*
 * Describes the run in an empty profile and saves that, which tries the sink. Then lets the command
 * run. The profile and the sink must outlive the recorder.
 */
struct error *recorder_start(struct recorder *recorder, struct profile *profile,
                             struct profile_sink sink);

/* Fills the profile until the target is over. The last checkpoint is left to the caller. */
struct error *recorder_run(struct recorder *recorder, struct recorder_outcome *outcome);

/* A command that still runs, as after a failure, is left to finish, and waited for. */
void recorder_destroy(struct recorder *recorder);
DEFINE_CLEANUP(struct recorder, recorder_destroy)
