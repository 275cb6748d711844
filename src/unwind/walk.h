/*
 * The stack walk: from one sample's registers and stack bytes to its chain of callers.
 *
 * The walker knows nothing of processes. Its caller says which module lies at an address, and may
 * offer the process's memory as it is now, for frames that lie beyond the sampled bytes.
 */
#pragma once

#include "base/map.h"
#include "base/registers.h"
#include "base/stack_end.h"
#include "code/module.h"

enum { WALK_FRAME_LIMIT = 1 << 14 };

/* Finds and remembers the unwind rows of one module, which must outlive it. */
struct unwinder;

struct unwinder *unwinder_create(struct module *module);
void unwinder_destroy(struct unwinder *unwinder);

/* What lies at a run-time address. */
struct code_site {
    struct unwinder *unwinder; /* NULL if there is no file, or it cannot be read. */
    link_addr address;         /* For generated code, the run-time address. */
    uint32_t owner;            /* The caller's own name for the mapped thing. */
    bool has_file;
};

struct walk_space {
    void *context;
    /* False if no executable memory is mapped at `address`. */
    bool (*locate)(void *context, struct run_addr address, struct code_site *site);
    /* Reads the live process, and returns how many bytes there were. May be NULL. */
    size_t (*read_live)(void *context, struct run_addr address, void *buffer, size_t size);
    /* The same for code, generated or not. If it is NULL, walks end at generated code. */
    size_t (*read_code)(void *context, struct run_addr address, void *buffer, size_t size);
    struct map *generated_rules; /* With `read_code`: for the walker to remember them in. */
};

struct walk_sample {
    struct registers registers;
    struct run_addr stack_start; /* Where `stack` was copied from. */
    struct bytes stack;
    uint64_t time; /* By CLOCK_MONOTONIC, in nanoseconds. It matters only with `read_live`. */
};

struct walk_frame {
    uint32_t owner;
    /* Within the frame's current instruction: for a caller, the last byte of its call. */
    link_addr address;
    bool guessed; /* The step from the frame before to this one is a guess. */
};

typedef VECTOR(struct walk_frame) walk_frames;

/* Replaces `frames`, innermost first. There are none only if the sampled address is unmapped. */
enum stack_end walk_stack(const struct walk_space *space, const struct walk_sample *sample,
                          walk_frames *frames);

/* The same from addresses of 8 bytes: the sampled one, then those that frame pointers led to. */
enum stack_end walk_chain(const struct walk_space *space, struct bytes chain, walk_frames *frames);
