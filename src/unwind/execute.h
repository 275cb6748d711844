/* Running one instruction on the abstract machine. Private to this folder. */
#pragma once

#include "base/vector.h"
#include "unwind/state.h"
#include "x86/effects.h"

/*
 * When the machine starts amid a function, the stack holds things already. What is loaded from
 * there gets a symbol, the same for each load of one address, which this list explains.
 */
struct initial_load {
    struct slot_address address;
    uint32_t symbol;
};

typedef VECTOR(struct initial_load) initial_loads;

/* All but the effect of a call. `loads` is NULL if the machine started at an entry. */
void execute(struct facts *state, const struct effects *effects, uint32_t maker,
             initial_loads *loads);

/* What a call does to its caller. */
void execute_call(struct facts *state, register_set preserved, uint32_t maker);

/* Whether it matters to the frame which registers a callee preserves beyond the usual ones. */
bool execute_depends_on_callee(const struct facts *state);
