/*
 * GNU assembler source for x86, as a stream of statements, and as the lines that they stand on.
 *
 * Any bytes can be read, and nothing is copied or allocated: all that is given out points into the
 * source, and reading can resume at the start of any statement. So a program can change a source by
 * inserting between excerpts, and keep every other byte. Macros are not expanded.
 */
#pragma once

#include "asmtext/token.h"
#include "base/cursor.h"

enum statement_kind {
    STATEMENT_LABEL,        /* `name:` */
    STATEMENT_DIRECTIVE,    /* `.name operands` */
    STATEMENT_ASSIGNMENT,   /* `name = operands`, also if spelt with .set, .equ, .equiv or .eqv */
    STATEMENT_INSTRUCTION,  /* `name operands`, which may also be the use of a macro */
    STATEMENT_PREPROCESSOR, /* `#name operands`, with its continuation lines */
};

/* No excerpt starts or ends with space or a comment, though one may lie within. */
struct statement {
    enum statement_kind kind;
    struct excerpt text; /* The whole of it. */
    struct excerpt name; /* Without quotes. */
    struct excerpt operands;
};

/* A file's bytes without any byte-order mark. */
struct excerpt statement_source(struct bytes file);

/* Takes the first statement off `rest`, if there is one. */
bool statement_take(struct excerpt *rest, struct statement *statement);

/* Whether it is a directive among `names`, which are given as to excerpt_is_among. */
static inline bool statement_is(const struct statement *statement, const char *names)
{
    return statement->kind == STATEMENT_DIRECTIVE && excerpt_is_among(statement->name, names);
}

/* Whether it is a directive that puts bytes into its section, padding aside. */
bool statement_is_data(const struct statement *statement);

/* Whether it is a directive of data whose strings are strings, and not quoted symbols. */
bool statement_is_string(const struct statement *statement);

/* Whether it is a prefix that belongs to the next instruction, as in `lock; incl (%rdi)`. */
bool statement_is_prefix(const struct statement *statement);

/* Whether it decides which statements are assembled, or how often: `.if`, `.rept`, `#ifdef`. */
bool statement_is_control(const struct statement *statement);

/* The three parts follow each other, and the lines of a source cover it without gaps. */
struct physical_line {
    struct excerpt indentation, content, ending;
};

/* Takes the first line off `rest`, if there is one. */
bool physical_line_take(struct excerpt *rest, struct physical_line *line);
