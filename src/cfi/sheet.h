/*
 * A sheet is what `cfi show` shows of a function: each instruction with its row in plain words, as
 * declared and as inferred. It needs no module any more. Zero is an empty sheet.
 */
#pragma once

#include "cfi/audit.h"

/* The CFA, the return address, and the six callee-saved registers. */
enum { SHEET_COLUMNS = 8 };

/* Within one sheet, equal rows and equal words are equal pointers. */
struct sheet_row {
    struct {
        const char *column, *words; /* `rbx`, `rbx at cfa-16` */
    } rules[SHEET_COLUMNS];
};

struct sheet_line {
    struct spot spot;
    const struct sheet_row *declared, *inferred; /* Either may be NULL. */
    const char *basis; /* What the inferred row rests on, or why there is none. */
    bool is_code;      /* Else it is not judged. */
    bool is_assumed;   /* The inferred row is a guess. */
    enum audit_status status;
    unsigned wrong; /* Bit n stands for rules[n]. */
};

struct sheet {
    const char *name, *module;
    const struct sheet_row *at_entry; /* The row that holds just after any call. */
    VECTOR(struct sheet_line) lines;  /* By address. */
    struct arena arena;
};

static inline void sheet_deinit(struct sheet *sheet)
{
    vector_deinit(&sheet->lines);
    arena_deinit(&sheet->arena);
}
