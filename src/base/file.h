/*
 * Whole files as bytes. The mapping is private: writing to it changes no file.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <time.h>

struct mapped_file {
    struct bytes bytes;
    time_t modified;
};

/* Refuses anything but a regular file, and never waits for a pipe's other end. */
struct error *file_map(const char *path, struct mapped_file *file);
struct error *file_map_descriptor(int descriptor, const char *path, struct mapped_file *file);
void file_unmap(struct mapped_file *file);

/* On failure, errno says why. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* Whether both paths lead to one file. */
bool file_is_same(const char *first, const char *second);

/* The part of a path after its last slash. */
const char *path_name(const char *path);

/* `name` if it is absolute; otherwise `name` in the folder that holds `path`. Free it. */
char *path_beside(const char *path, const char *name);
