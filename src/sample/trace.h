/* A trace is one sample after unwinding: its frames as files and addresses, with no names yet. */
#pragma once

#include "profile/profile.h"
#include "sample/code_file.h"
#include "sample/jit_table.h"

/* The address of a frame in code that cannot be read. */
#define TRACE_NO_ADDRESS UINT64_MAX

struct trace_frame {
    const struct code_file *file;
    const struct jit_function *generated; /* Or NULL. Then `address` is the run-time one. */
    link_addr address;                    /* Within the frame's instruction. */
    bool guessed;                         /* That it called the frame before it is a guess. */
};

struct trace {
    uint64_t nanoseconds; /* Since the first event. */
    struct profile_thread thread;
    uint32_t metric;
    uint64_t weight;
    enum stack_end end;
    struct bytes kernel_stack;   /* As in the sample. It lies after the frames. */
    size_t frame_count;          /* 0 if the sampled address lies in no mapping. */
    struct trace_frame frames[]; /* Innermost first. */
};

static inline size_t trace_size(size_t frame_count, struct bytes kernel_stack)
{
    return sizeof(struct trace) + frame_count * sizeof(struct trace_frame) + kernel_stack.size;
}
