/*
 * Code files are what the measured processes have mapped as code, one for each distinct file.
 *
 * A path says little: by the time we look, the file may be deleted, renamed over or rewritten. So a
 * file is opened as soon as its mapping is known, and is believed only if it has the build ID or
 * inode that the kernel saw. That leaves rewriting in place. Against it a small file is copied when
 * it is first sampled, and a large one is watched and given up once it changes.
 *
 * A file passes from thread to thread with the events: the first makes it, the second may preserve
 * it, and after that it is only read.
 */
#pragma once

#include "base/interner.h"
#include "binary/image.h"
#include "sample/event.h"
#include "sample/origin.h"

#include <sys/stat.h>

struct code_file {
    char *path;      /* In brackets for memory that has no file. */
    uint32_t number; /* From 0, without gaps. */
    bool has_file;
    bool is_jit_dump;   /* It is mapped only to announce it, and grows. */
    bool is_recorded;   /* It was mapped in a recording of the past. */
    int descriptor;     /* Negative if there is no file, or it could not be had. */
    int cause;          /* Then why not, as an error number. */
    int copy;           /* Negative unless it is preserved. */
    struct stat opened; /* Its state when it was verified. */
};

/* Zero is an empty table for running processes. */
struct code_files {
    struct origin origin;
    VECTOR(struct code_file *) all;
    struct interner keys;
    VECTOR(struct code_file *) by_key; /* The latest file that each key stood for. */
};

/* The file of a mapping event. It lives as long as the table. */
struct code_file *code_files_find(struct code_files *files, const struct event *event);
void code_files_deinit(struct code_files *files);

/* Copies the file if it is small and `budget` has that many bytes left. */
void code_file_preserve(struct code_file *file, size_t *budget);

/* Whether its images still show what was mapped. */
bool code_file_is_intact(const struct code_file *file);

/* Fails if it could not be had, is not intact, or is no x86-64 ELF file. */
struct error *code_file_open_image(const struct code_file *file, struct image **image);

/* Why a file that is not intact cannot be used. */
struct error *code_file_explain_change(const struct code_file *file);
