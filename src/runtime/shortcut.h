/*
 * The arrivals that make up nearly all: a call of a context that is known, and a return from one.
 * For the calling thread, these do what shadow_arrive would do, and save just the registers that
 * they use. They give false, and have done nothing, for any other arrival.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

KEEPS_REGISTERS bool shortcut_return(uint32_t destination);
KEEPS_REGISTERS bool shortcut_call_or_jump(uint32_t destination);
