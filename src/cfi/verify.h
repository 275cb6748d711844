/* `cfi verify`: holds unwind rows against the true callers and registers of a running program. */
#pragma once

#include "base/error.h"
#include "cfi/audit.h"
#include "process/child.h"
#include "x86/print.h"

struct verify_options {
    char *const *command;
    /* With neither, the program's own functions are chosen. With both, those that match both. */
    const string_vector *functions, *modules;
    bool is_inferred; /* Try the inferred rows, and not the declared. */
    uint64_t calls;   /* How many calls of one function are stepped. */
    uint64_t rounds;  /* How often one instruction is stepped in one call. */
    enum x86_syntax syntax;
};

/* Zero is empty. */
struct verification {
    struct audit audit;   /* Of the chosen functions that ran. */
    string_vector misses; /* A sentence for each choice of which nothing ran. */
    struct child_end end;
};

struct error *verify_run(const struct verify_options *options, struct verification *result,
                         struct warnings *warnings);
void verification_deinit(struct verification *result);
