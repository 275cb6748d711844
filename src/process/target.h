/*
 * A target is what a measurement lasts for: a command that we start, or a process that runs
 * already, or neither.
 *
 * A command is over when it ends, and we stand in for it until then: see child.h. The others are
 * also over when we are asked to end, as by Ctrl-C. We send them no signal and never wait for them.
 */
#pragma once

#include "process/child.h"

#include <sys/resource.h>

struct target {
    struct child *child; /* NULL unless it is a command. */
    pid_t id;            /* 0 if there is no process. */
    char *command;       /* Quoted as for a shell. NULL if there is no process. */
    bool is_over;
    struct child_end end; /* Zero unless a command has ended. */

    /* Without a command: a pidfd, a signalfd, and an epoll descriptor for both. */
    int process, signals, either;
};

/* `command` ends with NULL, or is NULL, and then `id` counts. Deinitialise it even on failure. */
struct error *target_init(struct target *target, char *const *command, pid_t id);

/* A command that still runs is waited for. */
void target_deinit(struct target *target);

/* Lets a command run. Threads that are started before this must block all signals. */
struct error *target_release(struct target *target);

/* A descriptor that is readable when target_attend has something to do, or SIGCHLD has come. */
int target_descriptor(const struct target *target);

/* Does not wait. Returns whether it is over. */
bool target_attend(struct target *target);

/* Waits for a command to end. */
void target_finish(struct target *target);

/*
 * A tracer does the waiting itself, so it calls these in place of target_attend: when the
 * descriptor is readable, to learn whether we are asked to end; when job control has stopped the
 * process; and, on the thread that released the target, with what it has reaped.
 */
bool target_take_signals(struct target *target);
void target_follow_traced_stop(struct target *target, int stopped_by);
void target_note_end(struct target *target, int wait_status, const struct rusage *usage);
