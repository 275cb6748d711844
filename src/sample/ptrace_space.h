/*
 * The address space of a traced process, as far as we have told of it.
 *
 * To trace every mmap would cost too much, so we read the mappings again: at once if a sampled
 * address is not in the mapping that we know there, and otherwise, for the sake of its callers, as
 * often as a small share of our time allows. New code cannot run without a page fault, so the share
 * is larger after one.
 */
#pragma once

#include "process/maps.h"
#include "sample/event.h"

/* Zero but for `process` is one of which nothing is known. */
struct ptrace_space {
    pid_t process;
    size_t thread_count;
    struct memory_maps maps;
    struct run_addr vdso_end;
    uint64_t read_at; /* 0 until it is read. */
    uint64_t paid_at; /* When our share of the time will have made up for the reads so far. */
    uint64_t read_cost;
    bool has_faulted; /* Since it was read. */
};

/* Looks through `thread`, and appends an event for each new mapping of code. */
void ptrace_space_read(struct ptrace_space *space, pid_t thread, event_vector *events);

/*
 * A sample with a copy of the stack, without its time, metric and weight. The caller owns it. The
 * mappings are read first, if that is due.
 */
struct event *ptrace_space_sample(struct ptrace_space *space, pid_t thread,
                                  const struct registers *registers, event_vector *events);

/* Forgets all mappings. */
void ptrace_space_clear(struct ptrace_space *space);
