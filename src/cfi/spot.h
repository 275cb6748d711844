/* An instruction as a person finds it: by its address in objdump, its text and its source line. */
#pragma once

#include "cfi/audit.h"
#include "code/module.h"
#include "x86/decode.h"
#include "x86/print.h"

/* The function in which instructions lie, and how to spell them. */
struct setting {
    struct module *module;
    const struct function *function;
    enum x86_syntax syntax;
};

link_addr spot_address(const struct setting *setting, link_addr address);

/* The strings are put in `arena`. */
struct spot spot_of(const struct setting *setting, const struct instruction *instruction,
                    struct arena *arena);
