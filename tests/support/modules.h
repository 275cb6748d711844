/* Building and opening the programs that unit tests read. */
#pragma once

#include "code/module.h"
#include "support/test.h"

#define PROGRAMS TESTS_FOLDER "/programs/"

struct module *open_module(const char *path);

/* The path of an installed library. Free it. */
char *library_path(const char *name);

/* The one function of this name; the test fails if there is none. */
const struct function *function_named(struct module *module, const char *name);

/* Assembles GNU assembler text into a shared library in the current folder, and opens it. */
struct module *assemble(const char *source);
