/*
 * Translating one block. The program's instructions are copied as they are, with one counter for
 * the block; only those that transfer control or are relative to rip are rewritten. The program's
 * stack gets its own return addresses and nothing else. Needs the lock.
 */
#pragma once

#include "runtime/cache.h"

/* NULL if no instruction can be fetched there; `*fault` is then the first byte that is missing. */
struct block *translate(struct block_key key, struct cache_exit from, bool is_indirect_target,
                        uint64_t *fault);
