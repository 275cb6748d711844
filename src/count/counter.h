/*
 * A counter runs one command under the runtime, and counts its instructions into a profile.
 *
 * As with a recorder, all that can fail early does so before the command runs. While it runs, a
 * second thread names and lists its code, so that little is left to do when it ends.
 */
#pragma once

#include "count/launch.h"
#include "profile/profile.h"

struct counter_options {
    struct launch_options launch;
    bool with_sources;
    bool with_all_lines; /* Even where they take most of a very short run's time. */
};

struct counter_outcome {
    struct child_end end;
    bool children_run_on;  /* Processes that the command started have outlived it. */
    bool lacks_lines;      /* The run was too short to be worth the system's debug files. */
    struct error *failure; /* Why the runtime ended some process early, or NULL. The caller's. */
    struct error *absence; /* Why --only has chosen nothing, or NULL. The caller's. */
};

struct counter;

/* Finds and checks the program. The options must outlive the counter. */
struct error *counter_prepare(const struct counter_options *options, struct counter **prepared);

/*
 * Describes the run in an empty profile and saves that, which tries the sink. Then lets the command
 * run. The profile and the sink must outlive the counter.
 */
struct error *counter_start(struct counter *counter, struct profile *profile,
                            struct profile_sink sink);

/* Fills the profile until the command ends. The last checkpoint is left to the caller. */
struct error *counter_run(struct counter *counter, struct counter_outcome *outcome);

/* A command that still runs, as after a failure, is left to finish, and waited for. */
void counter_destroy(struct counter *counter);
DEFINE_CLEANUP(struct counter, counter_destroy)
