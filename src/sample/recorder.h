/*
 * A recorder runs one command and samples it into a profile.
 *
 * It goes in three steps, so that all that can fail early does so before the command runs, and the
 * caller need not touch its output until the command is known to run.
 */
#pragma once

#include "process/child.h"
#include "profile/profile.h"

struct recorder_options {
    char *const *command; /* Ends with NULL. */
    const char *event;    /* NULL for the best that there is. */
    uint32_t frequency;
    uint64_t duration; /* Nanoseconds after which sampling stops; 0 for no limit. */
    bool with_sources;
};

struct recorder_outcome {
    struct child_end end;
    bool stopped_early;   /* Sampling ended with the duration. */
    bool children_run_on; /* Processes that the command started have outlived it. */
};

struct recorder;

/* Finds the program and opens the events. The options must outlive the recorder. */
struct error *recorder_prepare(const struct recorder_options *options, struct recorder **prepared);

/*
 * Describes the run in an empty profile and saves that, which tries the sink. Then lets the command
 * run. The profile and the sink must outlive the recorder.
 */
struct error *recorder_start(struct recorder *recorder, struct profile *profile,
                             struct profile_sink sink);

/* Fills the profile until the command ends. The last checkpoint is left to the caller. */
struct error *recorder_run(struct recorder *recorder, struct recorder_outcome *outcome);

/* A command that still runs, as after a failure, is left to finish, and waited for. */
void recorder_destroy(struct recorder *recorder);
DEFINE_CLEANUP(struct recorder, recorder_destroy)
