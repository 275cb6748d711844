/*
 * The follower reads the journals of a run while they grow, and fills the profile from them. It
 * frees what belongs to processes that have ended, so its memory grows with the code that ran, and
 * not with the number of processes.
 */
#pragma once

#include "count/journal.h"
#include "count/launch.h"

struct follower;

/* All three must outlive it. `directory` is NULL unless the run tracks calls. */
struct follower *follower_create(const struct launch *launch, struct catalogue *catalogue,
                                 struct directory *directory);
void follower_destroy(struct follower *follower);
DEFINE_CLEANUP(struct follower, follower_destroy)

/* These fail only if the sink does. */

/* Reads what is new, if anything is, and harvests the threads that have ended. */
struct error *follower_advance(struct follower *follower, bool *found_news);

/* Brings the counts up to date, also for the threads that still run. Says whether any do. */
struct error *follower_settle(struct follower *follower, bool *still_running);

/* What made a runtime give up, or NULL. The caller takes it over. */
struct error *follower_take_failure(struct follower *follower);
