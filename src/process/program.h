/* The file that a command names: found as a shell finds it, and checked before it is started. */
#pragma once

#include "base/error.h"

struct program {
    char *path;
    bool is_text; /* So a shell may run it if the kernel will not. */
};

/* Fails for what is missing, cannot be run, or is not 64-bit x86 code. */
struct error *program_find(const char *name, struct program *program);

/* What it means that executing the program failed with the error number `cause`. */
struct error *program_explain_failure(const struct program *program, int cause);

void program_deinit(struct program *program);

/* A command as one would type it into a shell. The caller frees it. */
char *program_quote_command(char *const *words);
