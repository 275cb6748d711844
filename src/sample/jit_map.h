/* A perf map: lines of `START SIZE NAME`, the numbers in hex, to which a runtime appends. */
#pragma once

#include "base/error.h"
#include "sample/jit_table.h"

enum { JIT_MAP_LINE_LIMIT = 1 << 20 };

/* Zero is a map of which nothing has been read. */
struct jit_map {
    struct jit_table table;
    uint64_t line_count, malformed_count, first_malformed;
};

/* Reads on, and gives how many bytes it used: whole lines only, unless these bytes are the last. */
size_t jit_map_read(struct jit_map *map, struct bytes bytes, bool are_last);

void jit_map_add_warnings(const struct jit_map *map, const char *path, struct warnings *warnings);
