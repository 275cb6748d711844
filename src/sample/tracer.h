/*
 * The tracer is the pipeline's first stage. It follows the processes through their events, and
 * turns each sample into a trace. It reads unwind tables but no debug information, so it keeps up.
 */
#pragma once

#include "sample/trace.h"

struct tracer;

/* Reads the memory that a sample's thread has now. Gives how many bytes there were. */
struct live_reader {
    void *context;
    size_t (*read)(void *context, const struct event *sample, struct run_addr address, void *buffer,
                   size_t size);
};

/* The origin must outlive it. */
struct tracer *tracer_create(const struct origin *origin, struct live_reader live);
void tracer_destroy(struct tracer *tracer);

/*
 * For a sample, a trace that the caller frees and whose names live as long as the tracer. It may be
 * held back until generated code has a name.
 */
struct trace *tracer_follow(struct tracer *tracer, const struct event *event);

/* Tells it that the events have ended. */
void tracer_finish(struct tracer *tracer);

/* The next trace that was held back and is now due, or NULL. Take them all before the next event.
 */
struct trace *tracer_release(struct tracer *tracer);

/* What was found damaged in the files that it has read. */
void tracer_add_warnings(const struct tracer *tracer, struct warnings *warnings);
