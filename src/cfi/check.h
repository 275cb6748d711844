/* `cfi check`: holds the declared CFI of functions against what inference knows of them. */
#pragma once

#include "cfi/audit.h"
#include "code/library.h"
#include "x86/print.h"

/* With `function` NULL, checks all but the linker's stubs. */
struct error *check_library(struct audit *audit, struct library *library, const char *function,
                            enum x86_syntax syntax);
