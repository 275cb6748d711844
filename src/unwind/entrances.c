#include "unwind/entrances.h"

#include <string.h>

/* Bytes that only look like a jump cost an analysis that leads nowhere, and nothing more. */
static void add_jumps(struct entrances *entrances, const struct image *image,
                      const struct function *function, struct span part)
{
    enum { JUMP = 0xe9, ESCAPE = 0x0f, BRANCH = 0x80, CONDITION_MASK = 0x0f };
    const uint8_t *code = image_code_at(image, part.start).data;
    int32_t distance;
    for (size_t i = 1; i + sizeof distance <= part.end - part.start; i++) {
        if (code[i - 1] != JUMP &&
            !(i > 1 && code[i - 2] == ESCAPE && (code[i - 1] & ~CONDITION_MASK) == BRANCH))
            continue;
        memcpy(&distance, code + i, sizeof distance);
        link_addr target = part.start + i + sizeof distance + distance;
        if (!function_contains(function, target) && image_code_at(image, target).size)
            vector_push(&entrances->all, {target, function});
    }
}

static int compare_entrances(const void *left, const void *right)
{
    const struct entrance *a = left, *b = right;
    return COMPARE(a->target, b->target) ?: COMPARE(a->source->entry, b->source->entry);
}

static void build(struct entrances *entrances, struct module *module)
{
    CLEANUP(vector_deinit) function_vector functions = {0};
    module_functions(module, &functions);
    vector_each (function, &functions)
        for (size_t i = 0; i < (*function)->part_count; i++)
            add_jumps(entrances, module_image(module), *function, (*function)->parts[i]);
    image_release_pages(module_image(module));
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
                   entrances->all.items[i].target < function->parts[0].end;)
        if (i == first || entrances->all.items[i].source != entrances->all.items[i - 1].source)
            return entrances->all.items[i].source;
    return NULL;
}
