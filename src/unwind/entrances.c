#include "unwind/entrances.h"

#include <string.h>
#include <sys/param.h>

/* Bytes that only look like a jump cost an analysis that leads nowhere, and nothing more. */
static void add_jumps(struct entrances *entrances, struct module *module, struct span part)
{
    const struct image *image = module_image(module);
    struct span own = {0};
    enum { JUMP = 0xe9, ESCAPE = 0x0f, BRANCH = 0x80, CONDITION_MASK = 0x0f };
    const uint8_t *code = image_code_at(image, part.start).data;
    int32_t distance;
    for (size_t i = 1; i + sizeof distance <= part.end - part.start; i++) {
        if (code[i - 1] != JUMP &&
            !(i > 1 && code[i - 2] == ESCAPE && (code[i - 1] & ~CONDITION_MASK) == BRANCH))
            continue;
        memcpy(&distance, code + i, sizeof distance);
        link_addr target = part.start + i + sizeof distance + distance;
        if (!span_contains(own, part.start + i))
            own = module_declared_span(module, part.start + i);
        if (!span_contains(own, target) && image_code_at(image, target).size)
            vector_push(&entrances->all, {target, part.start + i});
    }
}

static int compare_entrances(const void *left, const void *right)
{
    const struct entrance *a = left, *b = right;
    return COMPARE(a->target, b->target) ?: COMPARE(a->source, b->source);
}

/* Piece by piece, so that a large library is never resident as a whole. */
static void build(struct entrances *entrances, struct module *module)
{
    enum { PIECE_SIZE = 4 << 20, OVERLAP = 5 };
    vector_each (region, &module_image(module)->regions) {
        link_addr end = region->start + (region->executable ? region->bytes.size : 0);
        for (link_addr at = region->start; at < end; at += MIN(end - at, PIECE_SIZE)) {
            add_jumps(entrances, module,
                      (struct span){at, at + MIN(end - at, PIECE_SIZE + OVERLAP)});
            image_release_pages(module_image(module));
        }
    }
    vector_sort(&entrances->all, compare_entrances);
    entrances->is_built = true;
}

const struct function *entrances_next(struct entrances *entrances, struct module *module,
                                      const struct function *function, size_t *cursor)
{
    if (!entrances->is_built)
        build(entrances, module);
    size_t first = vector_lower_bound(&entrances->all, target, function->entry);
    for (size_t i; (i = first + (*cursor)++) < entrances->all.count &&
                   entrances->all.items[i].target < function->parts[0].end;) {
        const struct function *source = module_function_at(module, entrances->all.items[i].source);
        bool repeats =
            i > first && source && function_contains(source, entrances->all.items[i - 1].source);
        if (source && source != function && source->origin != FUNCTION_FILLER && !repeats)
            return source;
    }
    return NULL;
}
