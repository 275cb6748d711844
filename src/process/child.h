/*
 * A child is a command that runs as if our own parent had started it.
 *
 * It is forked first and held before its exec, so that a measurement can be set up. Its signal
 * mask, dispositions, limits, descriptors, environment, process group and terminal are ours at the
 * time of the fork, so create it before changing any of them.
 *
 * From its release to its end we stand in for it: a signal that reaches us but not the child is
 * passed on, and when job control stops the child we stop too, so that the shell sees it. Release
 * it before starting threads, which must inherit the blocked signals.
 */
#pragma once

#include "process/program.h"

#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct child;

struct child_end {
    int status; /* As a shell gives it: the exit code, or 128 plus the signal. */
    int signal; /* That killed it, or 0. */
    uint64_t user_nanoseconds, system_nanoseconds; /* With the descendants that it waited for. */
};

/* `command` ends with NULL. */
struct error *child_create(char *const *command, struct child **created);

/* For running the program in some other way than by executing it. */
struct child_starter {
    void *context;
    /* Before the fork. NULL if any program will do. */
    struct error *(*check)(void *context, const struct program *program);
    /* In the child. It returns only if it fails, with the cause in errno. */
    void (*exec)(void *context, const struct program *program, char *const *command);
};

struct error *child_create_with(char *const *command, const struct child_starter *starter,
                                struct child **created);

/* A child that was never released does not run. One that runs is waited for. */
void child_destroy(struct child *child);
DEFINE_CLEANUP(struct child, child_destroy)

pid_t child_id(const struct child *child);

/* Returns once the exec has succeeded or failed. */
struct error *child_release(struct child *child);

/* A descriptor that is readable when child_attend has something to do. */
int child_descriptor(const struct child *child);

/* Deals with signals and stops, and does not wait. Returns whether the child has ended. */
bool child_attend(struct child *child, struct child_end *end);

/* Attends to the child until it ends. */
void child_wait(struct child *child, struct child_end *end);

/*
 * A tracer must do the waiting itself. It calls these in place of child_attend: when the descriptor
 * is readable; when it is idle, with the signal that has stopped the child, or 0; and with the
 * status that it has reaped, and the times if it wants them.
 */
void child_relay_signals(struct child *child);
void child_follow_traced_stop(struct child *child, int stopped_by);
void child_note_end(struct child *child, int wait_status, struct child_end *end);
void child_note_usage(struct child_end *end, const struct rusage *usage);
