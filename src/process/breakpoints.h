/*
 * The memory of a traced process, and the breakpoints in it. Its threads may be running.
 *
 * A breakpoint is an int3 over the first byte of an instruction. It is there while anyone wants it
 * and no thread is stepping past it. Its address is remembered afterwards, because a thread may
 * have hit it just before it went.
 */
#pragma once

#include "base/address.h"
#include "base/arena.h"
#include "base/map.h"

#include <sys/types.h>

struct breakpoints {
    int memory; /* Negative if the process forbids access: then nothing is read or planted. */
    struct map sites;
    struct arena arena;
};

void breakpoints_init(struct breakpoints *breakpoints, pid_t id);
void breakpoints_deinit(struct breakpoints *breakpoints);

/* Memory as it is, breakpoints included. */
bool breakpoints_read(const struct breakpoints *breakpoints, struct run_addr address, void *bytes,
                      size_t size);
void breakpoints_write(const struct breakpoints *breakpoints, struct run_addr address,
                       uint8_t byte);

/* These are counted: each wish is to be withdrawn once. */
void breakpoints_want(struct breakpoints *breakpoints, struct run_addr address);
void breakpoints_withdraw(struct breakpoints *breakpoints, struct run_addr address);

/* Takes a wanted breakpoint out for one step, and tells whether there was one to put back. */
bool breakpoints_lift(struct breakpoints *breakpoints, struct run_addr address);
void breakpoints_put_back(struct breakpoints *breakpoints, struct run_addr address);

/* Whether an int3 that was executed there is ours, and not the program's. */
bool breakpoints_own(const struct breakpoints *breakpoints, struct run_addr address);

/* For code that was unmapped. Wishes for it need not be withdrawn, and must not be. */
void breakpoints_forget(struct breakpoints *breakpoints, struct run_addr start,
                        struct run_addr end);

/* Takes all of `breakpoints` out of the memory of `copy`, which a fork made. */
void breakpoints_clean_copy(const struct breakpoints *breakpoints, const struct breakpoints *copy);
