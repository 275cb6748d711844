/* The first of the two passes that make an outline: a declaration may follow its label. */
#pragma once

#include "asmtext/outline.h"

/* Reads what is declared of symbols and files, wherever it stands. */
void outline_read_declarations(struct outline *outline);

/* The number of the symbol, which is made if it is new. */
uint32_t outline_add_symbol(struct outline *outline, struct excerpt name);

/* As statement_take, but passes over the body of a macro after giving its `.macro`. */
bool outline_take_statement(const struct outline *outline, struct excerpt *rest,
                            struct statement *statement);
