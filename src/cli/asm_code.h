/* `asm` on machine code: programs, libraries, objects and archives. */
#pragma once

#include "cli/invocation.h"

/* Searches the files as one. `name` is what messages call them. */
struct error *asm_code_run(struct invocation *call, const char *name, const string_vector *paths);
