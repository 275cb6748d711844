#include "code/inventory.h"

#include "binary/object.h"
#include "code/absence.h"

#include <string.h>

/* The copies of each name, over all modules. */
struct tally {
    struct interner names;
    VECTOR(struct inventory_item) by_name;
};

static struct inventory_item *tally_of(struct tally *tally, const char *name)
{
    uint32_t index = interner_add(&tally->names, name, strlen(name));
    if (index == tally->by_name.count)
        vector_push(&tally->by_name, {.name = name});
    return &tally->by_name.items[index];
}

static void count_copies(struct tally *tally, struct debug *debug)
{
    CLEANUP(vector_deinit) scope_vector scopes = {0};
    CLEANUP(vector_deinit) span_vector spans = {0};
    debug_scopes(debug, NULL, &scopes);
    vector_each (scope, &scopes) {
        const char *name = scope_parent(*scope) ? debug_scope_full_name(debug, *scope) : NULL;
        if (!name)
            continue;
        struct inventory_item *item = tally_of(tally, name);
        item->copies++;
        spans.count = 0;
        debug_scope_spans(debug, *scope, &spans);
        vector_each (span, &spans)
            item->copied_bytes += span->end - span->start;
    }
}

static void add_functions(struct inventory *inventory, struct tally *tally, struct module *module)
{
    CLEANUP(vector_deinit) function_vector functions = {0};
    const struct image *image = module_image(module);
    struct debug *debug = module_debug(module);
    module_functions(module, &functions);
    vector_each (function, &functions) {
        if ((*function)->origin == FUNCTION_STUB)
            continue;
        link_addr entry = (*function)->entry;
        struct inventory_item item = {
            .name = module_function_name(module, *function),
            .symbol = module_function_symbol(module, *function),
            .module = image->name,
            .address = entry - object_section_start(image, entry),
            .size = function_size(*function),
            .order = inventory->items.count,
            .first_alias = inventory->aliases.count,
        };
        module_function_aliases(module, *function, &inventory->aliases);
        item.alias_count = inventory->aliases.count - item.first_alias;
        /* Copies go by DWARF's name, which may lack the symbol's parameter types. */
        const struct scope *scope = debug_scope_at(debug, entry);
        const char *name = scope ? debug_scope_full_name(debug, scope_host(scope)) : NULL;
        struct inventory_item *copies = name ? tally_of(tally, name) : NULL;
        if (copies && !copies->module) {
            copies->module = item.module;
            item.copies = copies->copies;
            item.copied_bytes = copies->copied_bytes;
        }
        vector_push(&inventory->items, item);
    }
}

static int by_address(const void *left, const void *right)
{
    const struct inventory_item *a = left, *b = right;
    return COMPARE(a->order, b->order);
}

static int by_name(const void *left, const void *right)
{
    const struct inventory_item *a = left, *b = right;
    return strcmp(a->name, b->name) ?: by_address(a, b);
}

static int by_size(const void *left, const void *right)
{
    const struct inventory_item *a = left, *b = right;
    return COMPARE(b->size, a->size) ?: COMPARE(b->copied_bytes, a->copied_bytes) ?: by_name(a, b);
}

static int by_copies(const void *left, const void *right)
{
    const struct inventory_item *a = left, *b = right;
    return COMPARE(b->copies, a->copies) ?: by_size(a, b);
}

struct error *inventory_take(struct inventory *inventory, struct library *library,
                             enum inventory_order order)
{
    static int (*const comparisons[])(const void *, const void *) = {
        [INVENTORY_BY_SIZE] = by_size,
        [INVENTORY_BY_NAME] = by_name,
        [INVENTORY_BY_ADDRESS] = by_address,
        [INVENTORY_BY_COPIES] = by_copies,
    };
    struct tally tally = {0};
    vector_each (module, &library->modules) {
        inventory->knows_inlining |= debug_is_present(module_debug(*module));
        count_copies(&tally, module_debug(*module));
    }
    vector_each (module, &library->modules)
        add_functions(inventory, &tally, *module);
    vector_each (item, &tally.by_name) {
        item->order = inventory->items.count;
        if (!item->module)
            vector_push(&inventory->items, *item);
    }
    interner_deinit(&tally.names);
    vector_deinit(&tally.by_name);

    inventory->has_members = library->modules.count > 1;
    vector_sort(&inventory->items, comparisons[order]);
    return inventory->items.count ? NULL : absence_of_function(library, NULL);
}

void inventory_deinit(struct inventory *inventory)
{
    vector_deinit(&inventory->items);
    vector_deinit(&inventory->aliases);
}
