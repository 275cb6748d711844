/*
 * What one process says of its generated code, in its perf map and its jitdump file. Both are read
 * as they grow. Runtimes buffer them, or write them only at exit, so an answer may have to wait.
 */
#pragma once

#include "base/error.h"
#include "sample/code_file.h"
#include "sample/jit_table.h"

struct jit_process;

/* Best made while the process lives, which alone can tell where its /tmp is. */
struct jit_process *jit_process_create(uint32_t process_id, const struct origin *origin);
void jit_process_destroy(struct jit_process *process);

/* A runtime announces its jitdump file by mapping it. The file must outlive the process. */
void jit_process_set_dump(struct jit_process *process, const struct code_file *file);

/* Reads what the files have gained, unless they have been read since `time`. */
void jit_process_catch_up(struct jit_process *process, uint64_t time);

/* Reads them for the last time. */
void jit_process_finish(struct jit_process *process);

/* The function at `address` at `time`, as far as has been read. Or NULL. */
struct jit_function *jit_process_find(struct jit_process *process, struct run_addr address,
                                      uint64_t time);

/* Whether reading on cannot change that answer. */
bool jit_process_is_sure(const struct jit_process *process, const struct jit_function *found,
                         uint64_t time);

/* Gives one of its functions a copy of `code`. */
void jit_process_keep_code(struct jit_process *process, struct jit_function *function,
                           struct bytes code);

void jit_process_add_warnings(const struct jit_process *process, struct warnings *warnings);
