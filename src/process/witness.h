/*
 * A witness tells a signal that was sent to our whole process group from one sent to us alone.
 *
 * The kernel describes both alike, yet the first has reached our child already and the second has
 * not. So an idle process stands in the group with its signals blocked, and is asked whether it got
 * the signal too. Linux signals a group's newest member first, so the witness has it before we do.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Zero is no witness. */
struct witness {
    pid_t id;
    int line;
};

/* It sees the signals that are blocked now, and ends when we do. Start it before any thread. */
struct error *witness_start(struct witness *witness);

/* Whether it has got the signal since it was last asked about it. */
bool witness_saw(const struct witness *witness, int signal_number);

void witness_deinit(struct witness *witness);
