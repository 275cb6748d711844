/*
 * Telling what language a text is in, from the words of its first statements.
 */
#pragma once

#include "asmtext/token.h"
#include "base/error.h"

/*
 * Fails, with the command that gives something readable, unless the text looks like GNU assembler
 * source for x86. Tells whether its first instruction stands under `.intel_syntax`.
 */
struct error *dialect_require_x86(struct excerpt source, const char *path, bool *intel);

bool dialect_is_nasm(struct excerpt source);
