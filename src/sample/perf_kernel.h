/* Whether the kernel of a recording is the one that is running, so that its symbols apply. */
#pragma once

#include "sample/perf_file.h"

/* By its build ID, or else its release. Nothing speaks against it if the file has neither. */
bool perf_kernel_is_same_build(const struct perf_file *file);

/* Each boot puts the kernel somewhere else, so perf notes where one symbol was. */
bool perf_kernel_has_symbol_at(const char *symbol, uint64_t address);
