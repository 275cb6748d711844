/*
 * The part of the tracer that knows generated code. It gives frames their functions, and holds
 * back the traces for which a runtime has yet to say. Those that differ only in time are kept once.
 */
#pragma once

#include "base/interner.h"
#include "sample/jit_process.h"
#include "sample/tasks.h"
#include "sample/tracer.h"

/* Zero but for the first two members is ready for use. */
struct jit_tracker {
    const struct origin *origin;
    struct live_reader live;
    VECTOR(struct jit_process *) processes;

    struct interner shapes;
    VECTOR(struct held_trace) held;
    size_t held_size, released;
    bool is_releasing;
};

/* Takes note of a mapping, which may be that of a jitdump file. */
void jit_tracker_see_mapping(struct jit_tracker *tracker, struct process *process,
                             const struct event *mapping);

/* Reads generated code as it was at the sample, and gives how many bytes could be had. */
size_t jit_tracker_read_code(struct jit_tracker *tracker, struct process *process,
                             const struct event *sample, struct run_addr address, void *buffer,
                             size_t size);

/* Takes over the sample's trace, and gives it back with its functions; or NULL if it is held. */
struct trace *jit_tracker_name(struct jit_tracker *tracker, struct process *process,
                               const struct event *sample, struct trace *trace);

/* There are no more samples, so all traces are due. */
void jit_tracker_finish(struct jit_tracker *tracker);

/* A held trace that is due, with the names that there are by now. Or NULL. */
struct trace *jit_tracker_release(struct jit_tracker *tracker);

void jit_tracker_add_warnings(const struct jit_tracker *tracker, struct warnings *warnings);
void jit_tracker_deinit(struct jit_tracker *tracker);
