/*
 * A debugger runs a command under ptrace, with every thread and process that it starts, and tells a
 * client where they arrive. The client plants breakpoints and chooses when to single-step; all that
 * keeps this from the program is done here. Signals and job control work as they do without it.
 *
 * Only the thread at hand is stopped. Processes that outlive the command are let go with no
 * breakpoint in them. If we are killed, the kernel kills all that we trace, since a breakpoint that
 * nobody attends to would crash them later.
 */
#pragma once

#include "base/registers.h"
#include "process/breakpoints.h"
#include "process/child.h"

/* An address space. Each exec and each fork begins one, with no breakpoints. */
struct debugged_space {
    struct breakpoints breakpoints;
    void *client;
    size_t thread_count;
};

struct debugged_thread {
    pid_t id;
    struct debugged_space *space;
    void *client;
};

struct debugger_client {
    void *context;
    /* `thread` is the space's first. */
    void (*begin_space)(void *context, struct debugged_thread *thread);
    /* Its threads have ended before. The client must withdraw all its breakpoints. */
    void (*end_space)(struct debugged_space *space);
    /* After a step, or at a breakpoint, before the instruction runs. Returns whether to step it. */
    bool (*arrive)(struct debugged_thread *thread, const struct registers *registers);
    /* A signal takes the place of the step that was asked for, and the thread runs freely. */
    void (*divert)(struct debugged_thread *thread, const struct registers *registers);
    void (*end_thread)(struct debugged_thread *thread);
};

/* Returns when the command has ended. Standard output is then ours again. */
struct error *debugger_run(char *const *command, const struct debugger_client *client,
                           struct child_end *end);
