/*
 * A routine is a stretch of one function's code that is to get an FDE: what is true at each of its
 * instructions, and which visits of the trace lie between them.
 */
#pragma once

#include "base/interner.h"
#include "cfi/add_trace.h"
#include "unwind/infer.h"

/* An instruction that can be executed. */
struct step {
    const struct inferred *inferred;
    const struct row *row; /* The most useful true one. */
    /* The visits after the step before and up to this one. A directive there takes effect here. */
    uint32_t first_visit, end_visit;
    bool follows; /* The step before runs on into it. */
};

struct routine {
    const char *name;
    const struct inferred_function *inferred;
    VECTOR(struct step) steps;
    struct span span;
    struct span room; /* How far its FDE may reach without touching other code. */
    bool has_cfi;
    bool is_root; /* The program starts here, so there is no caller. */

    /* The visits for `.cfi_startproc` and `.cfi_endproc`. Those in [open, close) are within. */
    uint32_t open, close;
    uint32_t group; /* From 1; the routines of a group agree on what stands in shared gaps. */

    const char *refusal; /* Why it cannot be done, or NULL. */
    const struct line *refused_line;
};

struct routines {
    const struct trace *trace;
    VECTOR(struct routine) all; /* By address. */
    VECTOR(struct inferred_function *) inferred;
    struct interner rows;
    struct arena arena;
};

typedef VECTOR(struct routine *) routine_vector;

void routines_init(struct routines *routines, const struct trace *trace, struct module *object);
void routines_deinit(struct routines *routines);

static inline bool routine_is_wanted(const struct routine *routine)
{
    return !routine->has_cfi && !routine->refusal;
}

/* Gives up on a routine, because of the instruction at `address`. */
void routine_refuse(struct routines *routines, struct routine *routine, link_addr address,
                    const char *format, ...) PRINTF_LIKE(4, 5);
