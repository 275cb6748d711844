/*
 * The shadow stack of each thread: its activations, outermost first. It decides what is stepped,
 * and what runs freely.
 *
 * An activation that a longjmp or an exception has left stays until its thread is next seen above
 * it. Where the truth is in any doubt, the activation ends: that costs coverage, never correctness.
 */
#pragma once

#include "cfi/targets.h"

/* The debugger's client that gathers observations in `targets`. */
struct debugger_client shadow_client(struct targets *targets);
