/*
 * The outline of an assembler source: its symbols, its source files, and where its routines and its
 * data lie. It holds no statement, no label within code and nothing of the debug sections, so it
 * is small beside the source, into which it points.
 *
 * A routine is the code of one section from a label on. The label is declared a function, or is
 * global, or is called, or stands in no other routine. The routine ends where its `.size` says, so
 * routines may overlap. Without one it ends at `.cfi_endproc`, or with its last instruction before
 * the next routine.
 */
#pragma once

#include "asmtext/statement.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

/* Symbols, routines and runs are numbered from 1, so that 0 is none. */
struct outline_symbol {
    struct excerpt name;
    const char *definition; /* Where its data or its assignment starts, or NULL. */
    uint32_t routine;       /* That it names, by a label or as an alias. */
    uint32_t equals;        /* The symbol that was assigned to it. */
    uint32_t ends;          /* The symbol whose size is measured up to this label. */
    bool function, global, called, sized, reassigned;
};

/* Statements that follow each other in one section. */
struct outline_run {
    struct excerpt text;
    uint32_t next; /* Of the same section. */
    bool debug;
};

struct outline_routine {
    uint32_t symbol, first_run;
    const char *start, *end;
    size_t instructions;
};

struct outline {
    struct excerpt source;
    bool preprocessed;
    VECTOR(struct outline_symbol) symbols;
    VECTOR(struct outline_routine) routines; /* In the order of the source. */
    VECTOR(struct outline_run) runs;
    struct map files; /* From the number of a `.file` to its path. */
    bool unexpanded;  /* It has macros, conditions or includes, so the object may differ. */
    bool cut_short;   /* A `.cfi_startproc` is never closed. */
    struct arena arena;
    struct map symbols_by_hash;
};

/* Unless the source is `preprocessed`, as a .S file is, `# if` only starts a comment. */
void outline_init(struct outline *outline, struct excerpt source, bool preprocessed);
void outline_deinit(struct outline *outline);

/* The number of the symbol, or 0. */
uint32_t outline_find(const struct outline *outline, struct excerpt name);

/* Whether the assembler keeps a label of this name out of the object: `.L3`, `1`. */
bool outline_is_local(struct excerpt name);

/* A walk over the statements of a routine, which follows the `.loc` directives among them. */
struct outline_walk {
    const struct outline *outline;
    struct excerpt rest;
    const char *end;
    uint32_t run;
    const char *file; /* Or NULL. */
    unsigned line;    /* Or 0. */
};

struct outline_walk outline_walk_routine(const struct outline *outline, uint32_t number);
bool outline_walk_next(struct outline_walk *walk, struct statement *statement);
