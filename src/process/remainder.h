/*
 * The remainder of a system call that tracing has cut short.
 *
 * To the kernel, a tracer's interrupt is a signal, and so is one that an untraced thread would have
 * ignored. Most calls restart by themselves. Some fail with EINTR, and those we have the kernel
 * restart. Others return the count that they have reached, and for those the thread makes a second
 * call for the rest.
 *
 * It does so in a stub in the padding at the end of its vdso, which adds up the counts and restores
 * the registers from a frame below the red zone. So the thread needs no further help, and the
 * result is right even if the tracer is killed meanwhile.
 *
 * The functions work on a copy of a thread's registers, and say whether they changed it.
 */
#pragma once

#include "base/address.h"

#include <sys/types.h>
#include <sys/user.h>

struct remainder {
    pid_t thread;
    struct run_addr vdso_end; /* 0 if there is no vdso. */
    struct user_regs_struct registers;
    uint64_t began; /* When the call's timeout began to run, or 0 for now. */
    bool is_final;  /* The stub's call has ended of its own accord, with no progress. */
};

/* If the thread is at the stub's call, takes it back to its own, with the result so far. */
bool remainder_withdraw(struct remainder *remainder);

/* Whether it is in the stub, where no unwind information holds. */
bool remainder_is_in_stub(const struct remainder *remainder);

/* If the thread is leaving a call that was cut short, makes it go on with that. */
bool remainder_arrange(struct remainder *remainder);

/* Whether a thread that sleeps in a call could be woken and put back without telling. */
bool remainder_would_be_exact(const struct remainder *remainder, bool has_just_begun);
