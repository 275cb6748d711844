#include "count/catalogue.h"

#include "profile/describe.h"

#include <inttypes.h>

void catalogue_init(struct catalogue *catalogue, struct ledger *ledger, struct profile_sink sink,
                    bool with_sources)
{
    *catalogue =
        (struct catalogue){ledger, sink, with_sources ? source_reader_create() : NULL,
                           .backings.profile = ledger->profile, .generated.ledger = ledger};
}

void catalogue_deinit(struct catalogue *catalogue)
{
    vector_each (sites, &catalogue->sites)
        map_deinit(sites);
    vector_deinit(&catalogue->sites);
    vector_deinit(&catalogue->postponed);
    generated_deinit(&catalogue->generated);
    backings_deinit(&catalogue->backings);
    source_reader_destroyp(&catalogue->sources);
}

static struct error *save_listing(struct catalogue *catalogue, struct module *module,
                                  const struct function *function, uint32_t number)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    module_list(module, function, &listing);
    if (catalogue->sources)
        source_reader_attach(catalogue->sources, &listing, module_image(module)->modified);
    return catalogue->sink.save_listing(catalogue->sink.context, number, &listing);
}

static bool puts_off(const struct catalogue *catalogue, const struct backing *backing)
{
    return backing->has_slow_lines && !catalogue->has_caught_up;
}

static struct error *enter_function(struct catalogue *catalogue, struct backing *backing,
                                    const struct function *function, uint32_t *number)
{
    union map_value *known = map_slot(&backing->functions, (uintptr_t)function);
    if (known->id) {
        *number = known->id - 1;
        return NULL;
    }
    *number = describe_function(catalogue->ledger->profile, backing->profile_module,
                                backing->module, function);
    known->id = *number + 1;
    vector_fill(&catalogue->sites, known->id);
    if (!puts_off(catalogue, backing))
        return save_listing(catalogue, backing->module, function, *number);
    vector_push(&catalogue->postponed, {backing->module, function, *number});
    return NULL;
}

static bool file_has(const struct backing *backing, link_addr address, struct bytes code)
{
    struct bytes stored = image_code_at(module_image(backing->module), address);
    return stored.size >= code.size && memcmp(stored.data, code.data, code.size) == 0;
}

/* Takes instructions off the front of `code` for as long as they are the file's. */
static struct error *add_from_file(struct catalogue *catalogue, struct backing *backing,
                                   link_addr address, struct bytes *code, id_vector *sites)
{
    struct ledger *ledger = catalogue->ledger;
    bool all_agree = file_has(backing, address, *code);
    const struct function *function = NULL;
    uint32_t number = 0;
    while (code->size) {
        if (!all_agree &&
            !file_has(backing, address, (struct bytes){code->data, x86_accesses(*code).length}))
            break;
        if (!function || !function_contains(function, address)) {
            function = module_function_at(backing->module, address);
            if (!function)
                break;
            TRY(enter_function(catalogue, backing, function, &number));
        }
        union map_value *known = map_slot(&catalogue->sites.items[number], address);
        if (!known->id) {
            struct location location = {number, address};
            if (!puts_off(catalogue, backing))
                location.place = module_place_at(backing->module, address);
            known->id = ledger_add_site(ledger, &location, x86_accesses(*code)) + 1;
        }
        size_t length = ledger->sites.items[known->id - 1].does.length;
        if (length > code->size) /* Another file has the same path and build ID. */
            break;
        vector_push(sites, known->id - 1);
        address += length;
        *code = (struct bytes){code->data + length, code->size - length};
    }
    return NULL;
}

struct error *catalogue_add_sites(struct catalogue *catalogue, const struct placement *placement,
                                  struct run_addr start, struct bytes code, id_vector *sites)
{
    struct backing *backing = placement->backing;
    uint64_t end = start.value + code.size;
    link_addr linked;
    while (code.size && placement_link_address(placement, start, &linked)) {
        TRY(add_from_file(catalogue, backing, linked, &code, sites));
        if (!code.size)
            return NULL;
        backings_complain(
            &catalogue->backings,
            error_new("some code that ran differs from what %s holds, and is named by its address; "
                      "if the file was overwritten during the run, its other names may be wrong",
                      backing->path));
        size_t length = x86_accesses(code).length;
        generated_add_sites(&catalogue->generated, backing->path,
                            (struct run_addr){end - code.size}, (struct bytes){code.data, length},
                            sites);
        code = (struct bytes){code.data + length, code.size - length};
        start.value = end - code.size;
    }
    generated_add_sites(&catalogue->generated, backing->path, start, code, sites);
    return NULL;
}

struct error *catalogue_site_at(struct catalogue *catalogue, struct backing *backing,
                                link_addr address, uint32_t *site)
{
    struct bytes code = image_code_at(module_image(backing->module), address);
    if (code.size)
        code.size = x86_accesses(code).length;
    CLEANUP(vector_deinit) id_vector sites = {0};
    TRY(add_from_file(catalogue, backing, address, &code, &sites));
    if (sites.count)
        *site = sites.items[0];
    return NULL;
}

struct error *catalogue_catch_up(struct catalogue *catalogue)
{
    struct profile *profile = catalogue->ledger->profile;
    catalogue->has_caught_up = true;
    vector_each (late, &catalogue->postponed) {
        const struct map *sites = &catalogue->sites.items[late->number];
        for (struct map_entry *site = NULL; (site = map_next(sites, site));)
            profile->locations.items[site->value.id - 1].place =
                profile_place(profile, module_place_at(late->module, site->key));
        TRY(save_listing(catalogue, late->module, late->function, late->number));
    }
    vector_deinit(&catalogue->postponed);
    return NULL;
}

bool catalogue_forgo_slow_lines(struct catalogue *catalogue)
{
    vector_each (late, &catalogue->postponed)
        module_forgo_places(late->module);
    return catalogue->postponed.count;
}

char *catalogue_spell_place(const struct placement *placement, struct run_addr address)
{
    const struct backing *backing = placement->backing;
    const struct function *function = NULL;
    link_addr linked;
    if (placement_link_address(placement, address, &linked))
        function = module_function_at(backing->module, linked);
    if (!function)
        return string_format("0x%" PRIx64 " in %s", address.value, path_name(backing->path));
    bool is_before = linked < function->entry; /* In a cold part. */
    return string_format("%s%c0x%" PRIx64 " in %s", module_function_name(backing->module, function),
                         is_before ? '-' : '+',
                         is_before ? function->entry - linked : linked - function->entry,
                         path_name(backing->path));
}

struct error *catalogue_settle(struct catalogue *catalogue)
{
    backings_settle(&catalogue->backings);
    return generated_save(&catalogue->generated, catalogue->sink);
}
