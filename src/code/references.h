/* Saying what an instruction's operand refers to. */
#pragma once

#include "base/text.h"
#include "code/module.h"
#include "x86/decode.h"

/* The strings of the result are in `arena`. `function` holds the instruction. */
struct reference reference_of(struct module *module, const struct function *function,
                              const struct instruction *instruction, struct arena *arena);
