/*
 * A jitdump file, as Linux's jitdump-specification.txt lays it out: dated records of generated
 * functions with their code and source lines, to which a runtime appends.
 */
#pragma once

#include "base/error.h"
#include "sample/jit_table.h"

/* Zero, but for `shares_clock`, is a dump of which nothing has been read. */
struct jit_dump {
    bool shares_clock; /* With the samples. If not, its functions are left undated. */
    struct jit_table table;
    uint64_t latest_time; /* All that was generated before then has been read. */

    uint64_t offset;
    const char *fault; /* What is wrong at `offset`, where reading has stopped. Or NULL. */
    uint64_t line_bias, spoilt_tables;
    struct map by_index;
    uint64_t lines_address; /* Of the function that `lines` wait for. */
    VECTOR(struct jit_line) lines;
};

/* Reads on, and gives how many bytes it used: whole records only. */
size_t jit_dump_read(struct jit_dump *dump, struct bytes bytes, bool are_last);

void jit_dump_add_warnings(const struct jit_dump *dump, const char *path,
                           struct warnings *warnings);
void jit_dump_deinit(struct jit_dump *dump);
