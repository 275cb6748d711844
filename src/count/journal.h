/*
 * One journal, as far as it has been read: the legend of its counters, and its threads. It lies in
 * memory that the program could scribble on, so no record is trusted further than is safe.
 */
#pragma once

#include "count/harvest.h"

struct journal {
    uint32_t number, region_count;
    uint64_t consumed;
    struct record_process process;
    struct legend *legend; /* NULL before its first record, and once it is retired. */
    VECTOR(struct counted_thread) threads;
    size_t open_threads;
    char process_name[TASK_NAME_SIZE + 1];
    bool has_foreign_ids; /* They belong to another PID namespace. */
    bool is_lost;         /* The rest of it cannot be understood. */
    uint64_t closed_at;   /* When its last thread was closed; 0 before. */
};

/* What journals are read into. */
struct journal_reader {
    struct catalogue *catalogue;
    struct directory *directory; /* NULL unless the run tracks calls. */
    struct error *failure;       /* The first that a runtime has reported. */
};

/* Any record but the first, whose `size` bytes are all there. Fails only if the catalogue does. */
struct error *journal_apply(struct journal *journal, const struct record *record,
                            struct journal_reader *reader);

/* Gives up on the rest of it, with a warning. */
void journal_lose(struct journal *journal, struct profile *profile);

void journal_end_process(struct journal *journal, pid_t process);

/* Harvests the threads that have ended, and if asked the others too. */
void journal_harvest(struct journal *journal, const struct harvester *harvester, bool all);

/* Frees its tables. */
void journal_retire(struct journal *journal);
