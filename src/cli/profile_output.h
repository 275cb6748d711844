/* What the commands that run a program into a profile have in common. */
#pragma once

#include "base/error.h"

#define DEFAULT_PROFILE "asmscope.data"

/* `command` is the program's, and may be empty. */
struct error *profile_output_check(const char *path, char *const *command);

/* The line to type for `asmscope VIEW` of that profile. The caller frees it. */
char *profile_output_next_command(const char *view, const char *path);
