/*
 * The directory numbers the functions of every file that a run maps, and tells the runtime where
 * they lie (count/call_graph.h). With --only it also says which of them are chosen.
 */
#pragma once

#include "count/call_graph.h"
#include "count/catalogue.h"
#include "count/launch.h"

struct directory;

/* `only` may be NULL. All three must outlive the directory. */
struct directory *directory_create(const struct launch *launch, struct catalogue *catalogue,
                                   const char *only);
void directory_destroy(struct directory *directory);
DEFINE_CLEANUP(struct directory, directory_destroy)

/* Answers a journal's record of a region, which lets its process go on. */
void directory_answer(struct directory *directory, uint32_t journal, uint32_t region,
                      struct backing *backing);

/* For a journal that is no longer read. */
void directory_refuse(struct directory *directory, uint32_t journal);

/* The ledger's site at an offset from a function's entry; or a stand-in, if there is none. */
uint32_t directory_site(struct directory *directory, uint32_t function, int32_t offset);

/* What the sink has failed with meanwhile, or NULL. The caller takes it over. */
struct error *directory_take_error(struct directory *directory);

/* At the end of the run: why --only has chosen nothing, or NULL. It may add warnings. */
struct error *directory_review_choice(struct directory *directory);
