/*
 * The processes and threads that are alive at a point in a stream of events, with their names and
 * mappings. Zero is an empty table. Names live as long as the table and never move.
 */
#pragma once

#include "base/interner.h"
#include "sample/address_space.h"
#include "sample/event.h"

struct process {
    const char *name;
    address_space space;
    struct map thread_names; /* By thread id. */
    struct jit_process *jit; /* The JIT tracker's; NULL until there is generated code. */
};

struct tasks {
    struct map processes;  /* By process id. */
    struct map last_names; /* Of those that have ended: the kernel still works for them a while. */
    struct interner names;
};

/* Takes note of a mapping, fork, exec, name or exit. */
void tasks_apply(struct tasks *tasks, const struct event *event);

/* A process or thread that no event has announced comes into being here, with no known name. */
struct process *tasks_process(struct tasks *tasks, uint32_t process_id);
const char *tasks_thread_name(struct process *process, uint32_t thread_id);

void tasks_deinit(struct tasks *tasks);
