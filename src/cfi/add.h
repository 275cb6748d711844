/*
 * Adding call frame information to a GNU assembler source, by inserting lines and nothing else.
 *
 * The source is assembled with marks, which tell where each of its lines went (add_trace.h). The
 * frames of its functions are inferred (add_routine.h), rules are chosen (add_plan.h) and spelt so
 * that they suit every expansion of a macro (add_group.h). The result is assembled in turn, and is
 * handed out only if its code is unchanged and each of its new rows is true.
 */
#pragma once

#include "cfi/add_assemble.h"

enum addition_status {
    ADDITION_ADDED,
    ADDITION_ASSUMED, /* Added, but in part on a frame that no return proves. */
    ADDITION_PRESENT, /* It had CFI, and was left alone. */
    ADDITION_REFUSED,
};

struct added_function {
    const char *name; /* NULL if it has no symbol. */
    enum addition_status status;
    uint32_t line;      /* That the reason is about; without one, where its code starts. */
    const char *reason; /* Or NULL. */
};

/* Zero is empty. */
struct addition {
    struct text source; /* The whole file, with its new lines. */
    size_t inserted_lines;
    VECTOR(struct added_function) functions; /* By address. */
    id_vector skipped_branches;     /* The lines that start unassembled branches with code. */
    struct text assembler_messages; /* On failure. */
    struct arena arena;
};

/* Deinitialise `addition` even on failure. */
struct error *addition_make(const struct assembler *assembler, struct addition *addition);
void addition_deinit(struct addition *addition);
