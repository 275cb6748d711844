/* `asm` on assembly text. */
#pragma once

#include "cli/invocation.h"

/* Whether the file can be read, and is text. */
bool asm_text_accepts(const char *path);

struct error *asm_text_run(struct invocation *call, const char *path);
