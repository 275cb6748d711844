/*
 * Writes a profile in asmscope's own format (docs/file-format.md), piece by piece as it grows.
 * After each checkpoint the file is a whole profile. After a failure, every later call fails too.
 */
#pragma once

#include "profile/profile.h"

struct native_writer;

/* The descriptor stays the caller's. Nothing is written yet. `path` is for messages. */
struct native_writer *native_writer_create(int descriptor, const char *path);

/* From now on it writes a larger file in less time. */
void native_writer_hurry(struct native_writer *writer);

/* Valid as long as the writer. All checkpoints must be of the same profile. */
struct profile_sink native_writer_sink(struct native_writer *writer);

/* The last checkpoint. Only this one saves `run.finished`, so that any cut of the file shows. */
struct error *native_writer_finish(struct native_writer *writer, struct profile *profile);

/* How many bytes have been written. */
uint64_t native_writer_size(const struct native_writer *writer);

void native_writer_destroy(struct native_writer *writer);
DEFINE_CLEANUP(struct native_writer, native_writer_destroy)
