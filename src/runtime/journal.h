/*
 * This process's end of the shared memory (count/shared.h). All but journal_open need the lock.
 */
#pragma once

#include "base/memory.h"
#include "count/shared.h"

enum { FAILURE_STATUS = 125 };

const struct shared_header *journal_open(int descriptor, int32_t replaced);

/* In the child of a fork. */
void journal_fork(int descriptor);

int32_t journal_number(void);

/* Zeroed room for a record, which counts once it is committed. */
void *journal_reserve(enum record_kind kind, size_t size);

/* Gives the record's number among the threads, the regions or the counters. */
uint32_t journal_commit(void);

/* The number that the next counter will have. */
uint32_t journal_next_counter(void);

/* Maps fresh counters at `place`, and gives their offset in the file. */
uint64_t journal_map_counters(int descriptor, void *place, uint64_t size);

/* Waits until asmscope has answered the record of a region. NULL if it never will. */
const struct shared_journal *journal_await_answer(int descriptor, uint32_t region);

/* `address` is the instruction that it is about, in `region`; or 0. */
void journal_warn(uint64_t address, uint32_t region, const char *format, ...) PRINTF_LIKE(3, 4);

/* Ends the process. What has been counted is kept. */
_Noreturn void journal_fail(uint64_t address, uint32_t region, const char *format, ...)
    PRINTF_LIKE(3, 4);
