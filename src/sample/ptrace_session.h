/*
 * A session traces a process, with all its threads and all that it starts from then on.
 *
 * It belongs to one thread, and has no way to detach but the end of that thread. That lets all
 * tracees go without waking them, as PTRACE_DETACH would have to, and it is also what happens if
 * we are killed.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "sample/ptrace_thread.h"

#include <sys/resource.h>

struct ptrace_session {
    struct ptrace_sampling sampling;
    pid_t root;
    bool awaits_exec; /* Until then the root is a copy of ourselves, and is not sampled. */
    struct map threads, spaces;
    uint64_t unseen_threads; /* Those that /proc did not show. */

    int root_stopped_by; /* The signal of a stop by job control, until the caller clears it. */
    bool root_has_ended;
    int root_status;
    struct rusage root_usage;
};

/* Set `sampling`, `root` and `awaits_exec` first. It stops no thread. */
struct error *ptrace_session_seize(struct ptrace_session *session);

/* Interrupts the threads that are due for a sample. */
void ptrace_session_tick(struct ptrace_session *session);

/* Deals with one thread that has stopped or ended, if there is one. SIGCHLD tells of them. */
bool ptrace_session_serve(struct ptrace_session *session);

/* Whether an interrupt is under way. To leave now might cut a system call short. */
bool ptrace_session_is_busy(const struct ptrace_session *session);

/* Leaves the last events in `sampling`. */
void ptrace_session_deinit(struct ptrace_session *session);
