/*
 * The trace: where in the object the assembler stood each time that it passed a gap of the source.
 *
 * Nothing here interprets macros or conditions. A copy of the source has a mark in every gap, and
 * the assembler itself logs the marks that it passes, in a section of their own. A gap in a macro
 * is visited once for each expansion, and one in a branch that is not taken never.
 */
#pragma once

#include "cfi/add_script.h"
#include "code/module.h"

#define TRACE_SECTION ".asmscope_trace"

struct visit {
    link_addr address;
    uint32_t order; /* In which the assembler made it. */
    uint32_t gap;
    uint32_t next_line; /* That emitted the bytes from here to the next visit, or 0. */
    bool leads_on;      /* The bytes at this address follow it, with no change of section. */
    uint64_t branches;  /* A hash of the branches that led here, through the uses of macros too. */
};

struct trace {
    const struct script *script;
    const struct image *image;
    VECTOR(struct visit) visits; /* In the order of their places in the object. */
    id_vector visit_counts;      /* By gap. */
    address_vector code;         /* The instructions that lines of code emitted. */
    address_vector plain_code;   /* Those that had a line to themselves, and so are no data. */
};

/* Appends the source with its marks. */
void trace_mark(const struct script *script, struct text *out);

/* `object` was assembled from the marked source. */
void trace_init(struct trace *trace, const struct script *script, const struct module *object);
void trace_deinit(struct trace *trace);

/* The index of the first visit at `address` or beyond. */
static inline size_t trace_first_from(const struct trace *trace, link_addr address)
{
    return vector_lower_bound(&trace->visits, address, address);
}

/* Whether what stands in the gap may be assembled more than once. */
static inline bool trace_is_shared(const struct trace *trace, uint32_t gap)
{
    return script_block_at(trace->script, gap)->repeats || trace->visit_counts.items[gap] > 1;
}

/* The line that the byte at `address` came from. */
const struct line *trace_line_of(const struct trace *trace, link_addr address);
