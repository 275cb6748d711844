/*
 * Sampling one traced thread.
 *
 * At each tick we look at it through /proc, and interrupt it only if it runs. Its sample weighs as
 * many periods as it has spent on a processor since the last one, so late ticks lose nothing.
 *
 * For a wall-clock profile a sleeping thread is sampled once for each sleep, and that sample gains
 * weight while the sleep lasts. /proc gives only a few of its registers, so it is also interrupted,
 * if its system call can be resumed exactly.
 */
#pragma once

#include "process/activity.h"
#include "sample/ptrace_space.h"

enum { PTRACE_METRIC_RUNNING, PTRACE_METRIC_WAITING };

/* What all threads share. */
struct ptrace_sampling {
    uint64_t period; /* In nanoseconds. */
    bool with_waiting;
    uint64_t tick_began;
    event_vector events;
};

enum ptrace_purpose { PTRACE_FOR_NOTHING, PTRACE_FOR_RUNNING, PTRACE_FOR_WAITING };

struct ptrace_thread {
    struct ptrace_sampling *sampling;
    struct ptrace_space *space;
    struct activity activity;
    char name[ACTIVITY_NAME_SIZE]; /* As last told. */
    enum ptrace_purpose interrupt; /* Of the one that it has yet to stop for. */
    bool is_in_group_stop;

    uint64_t looked_at;
    uint64_t charged;                    /* The CPU time that its samples stand for. */
    uint64_t turns_at_stop;              /* When it last stopped for us. */
    uint64_t stops, sleeps, preemptions; /* As of the last time that it mattered. */

    struct event *sleep;  /* The sample of the sleep that it is in, or NULL. */
    uint64_t sleep_turns; /* With more turns than this it is in another. */
    uint64_t waited, told_at;
};

/* Tells of its start. False if /proc does not show it; deinitialise it even then. */
bool ptrace_thread_init(struct ptrace_thread *thread, pid_t id, struct ptrace_space *space,
                        struct ptrace_sampling *sampling);

/* Tells of its end. */
void ptrace_thread_deinit(struct ptrace_thread *thread);

void ptrace_thread_tick(struct ptrace_thread *thread);

/*
 * While it is stopped by an interrupt, or for a signal: takes the sample that was asked for, and
 * undoes what tracing has done to its system call.
 */
void ptrace_thread_on_interrupt(struct ptrace_thread *thread);
void ptrace_thread_on_signal(struct ptrace_thread *thread, int signal_number);
