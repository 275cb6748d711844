#include "sample/code_saver.h"

#include "code/body.h"
#include "code/sources.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

/* In bytes of code. Excerpts make the profile of a clang++ compile a third smaller. */
enum {
    PLENTY = 256 << 10,
    LONG_FUNCTION = 512,
    BEFORE_FRAME = 48, /* The arguments of a call, or the cause of a sample. */
    AFTER_FRAME = 16,
};

/* Each new frame repeats the earlier ones in the file. */
enum { MOST_FRAMES = 8 };

struct saved_function {
    uint64_t size;   /* 0 until it is seen. */
    uint8_t *starts; /* For each byte of its parts, a bit that is set where a line starts. */
    bool is_whole;
    uint32_t samples;      /* Of its own. */
    address_vector frames; /* Those in its excerpt. */
};

struct code_saver {
    struct profile_sink sink;
    struct source_reader *sources;           /* Or NULL. */
    VECTOR(struct saved_function) functions; /* By number. */
    uint64_t whole_size;
    struct arena arena;
};

struct code_saver *code_saver_create(struct profile_sink sink, bool with_sources)
{
    struct code_saver *saver = memory_get(sizeof *saver);
    *saver = (struct code_saver){sink, with_sources ? source_reader_create() : NULL};
    return saver;
}

void code_saver_destroy(struct code_saver *saver)
{
    vector_each (saved, &saver->functions)
        vector_deinit(&saved->frames);
    vector_deinit(&saver->functions);
    source_reader_destroyp(&saver->sources);
    arena_deinit(&saver->arena);
    free(saver);
}

/* As if the parts lay in a row. The function must hold the address. */
static uint64_t offset_of(const struct function *function, link_addr address)
{
    uint64_t before = 0;
    const struct span *part = function->parts;
    for (; !span_contains(*part, address); part++)
        before += part->end - part->start;
    return before + (address - part->start);
}

static void mark_start(struct saved_function *saved, const struct function *function,
                       link_addr address)
{
    uint64_t offset = offset_of(function, address);
    saved->starts[offset / CHAR_BIT] |= 1 << offset % CHAR_BIT;
}

static link_addr start_of_line(const struct saved_function *saved, const struct function *function,
                               link_addr address)
{
    for (uint64_t offset = offset_of(function, address);
         offset && !(saved->starts[offset / CHAR_BIT] >> offset % CHAR_BIT & 1); offset--)
        address--;
    return address;
}

static struct error *send(struct code_saver *saver, const struct code_use *use,
                          struct listing *listing)
{
    if (!code_file_is_intact(use->file))
        return NULL;
    if (saver->sources)
        source_reader_attach(saver->sources, listing, module_image(use->module)->modified);
    return saver->sink.save_listing(saver->sink.context, use->number, listing);
}

static struct error *save_whole(struct code_saver *saver, struct saved_function *saved,
                                const struct code_use *use)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    module_list(use->module, use->function, &listing);
    vector_each (line, &listing.lines)
        mark_start(saved, use->function, line->address);
    saved->is_whole = true;
    saver->whole_size += saved->size;
    vector_deinit(&saved->frames);
    return send(saver, use, &listing);
}

static struct span lines_round(const struct saved_function *saved, const struct function *function,
                               link_addr frame)
{
    struct span all = function->parts[0];
    link_addr start = frame - MIN(frame - all.start, BEFORE_FRAME), end = frame + AFTER_FRAME;
    return (struct span){start_of_line(saved, function, start),
                         end < all.end ? start_of_line(saved, function, end) : all.end};
}

static struct error *save_excerpt(struct code_saver *saver, struct saved_function *saved,
                                  const struct code_use *use)
{
    CLEANUP(vector_deinit) span_vector parts = {0};
    vector_push(&parts, lines_round(saved, use->function, use->function->entry));
    vector_push(&saved->frames, use->address);
    addresses_sort_unique(&saved->frames);
    vector_each (frame, &saved->frames) {
        struct span lines = lines_round(saved, use->function, *frame);
        if (lines.start <= vector_last(&parts)->end)
            vector_last(&parts)->end = lines.end;
        else
            vector_push(&parts, lines);
    }

    struct function excerpt = *use->function;
    excerpt.parts = parts.items;
    excerpt.part_count = parts.count;
    CLEANUP(listing_deinit) struct listing listing = {.is_excerpt = true};
    module_list(use->module, &excerpt, &listing);
    vector_deinit(&listing.cases); /* A table's bounds may be checked in code that is left out. */
    return send(saver, use, &listing);
}

/* Says whether all lines are instructions, so that a sweep from any of them finds the same. */
static bool mark_instructions(struct saved_function *saved, const struct code_use *use)
{
    CLEANUP(body_deinit) struct body body = {0};
    body_read(&body, use->module, use->function);
    vector_each (item, &body.items) {
        if (item->kind != LINE_INSTRUCTION)
            return false;
        mark_start(saved, use->function, item->instruction.address);
    }
    return true;
}

static bool excerpt_will_do(const struct code_saver *saver, struct saved_function *saved,
                            const struct code_use *use)
{
    if (saved->samples > 1 || saved->frames.count == MOST_FRAMES || use->function->part_count > 1)
        return false;
    return saved->frames.count ||
           (saver->whole_size >= PLENTY && saved->size >= LONG_FUNCTION &&
            !module_place_at(use->module, use->address) && mark_instructions(saved, use));
}

struct error *code_saver_add(struct code_saver *saver, const struct code_use *use, link_addr *start)
{
    vector_fill(&saver->functions, use->number + 1);
    struct saved_function *saved = &saver->functions.items[use->number];
    uint64_t size = function_size(use->function);
    /* A file that is stripped during the run keeps its identity, but not all its boundaries. */
    if (saved->size != size) {
        vector_deinit(&saved->frames);
        *saved = (struct saved_function){
            size, arena_array(&saver->arena, uint8_t, howmany(size, CHAR_BIT))};
    }
    saved->samples += use->sampled;
    if (!saved->is_whole)
        TRY(excerpt_will_do(saver, saved, use) ? save_excerpt(saver, saved, use)
                                               : save_whole(saver, saved, use));
    *start = start_of_line(saved, use->function, use->address);
    return NULL;
}

bool code_saver_has_excerpt(const struct code_saver *saver, uint32_t number)
{
    return number < saver->functions.count && saver->functions.items[number].frames.count;
}
