#include "count/generated.h"

#include "base/file.h"
#include "base/text.h"
#include "x86/decode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/user.h>

struct generated_instruction {
    uint64_t address;
    uint32_t site;
    uint8_t length, bytes[X86_MAX_LENGTH];
};

struct generated_version {
    uint32_t function;
    bool is_unsaved;
    VECTOR(struct generated_instruction) instructions; /* By address; they do not overlap. */
};

struct generated_page {
    const char *path;
    uint64_t start;
    uint32_t version_count;
    struct generated_version *latest;
};

/* The instructions of a span that start in one page. */
typedef VECTOR(struct generated_instruction) piece;

static struct generated_page *page_at(struct generated *generated, const char *path,
                                      uint64_t address)
{
    uint64_t key[] = {(uintptr_t)path, address & PAGE_MASK};
    uint32_t number = interner_add(&generated->page_keys, key, sizeof key);
    if (number == generated->pages.count) {
        struct generated_page *page = memory_get(sizeof *page);
        *page = (struct generated_page){path, address & PAGE_MASK};
        vector_push(&generated->pages, page);
    }
    return generated->pages.items[number];
}

static bool fits(const struct generated_version *version, const struct generated_instruction *new)
{
    size_t index = vector_lower_bound(&version->instructions, address, new->address + new->length);
    if (!index)
        return true;
    const struct generated_instruction *old = &version->instructions.items[index - 1];
    return old->address + old->length <= new->address ||
           (old->address == new->address && memcmp(old->bytes, new->bytes, X86_MAX_LENGTH) == 0);
}

static bool all_fit(const struct generated_version *version, const piece *instructions)
{
    vector_each (instruction, instructions)
        if (!fits(version, instruction))
            return false;
    return true;
}

/* A function is known by its module and entry, so each version needs a module of its own. */
static void add_version(struct generated *generated, struct generated_page *page)
{
    struct profile *profile = generated->ledger->profile;
    CLEANUP(text_deinit) struct text name = {0};
    CLEANUP(text_deinit) struct text module = {0};
    if (++page->version_count > 1)
        text_add_format(&module, "version %u", page->version_count);
    text_add_format(&name, page->path[0] == '[' ? "%s+0x%" PRIx64 : "[%s]+0x%" PRIx64,
                    path_name(page->path), page->start);
    if (module.length)
        text_add_format(&name, "#%u", page->version_count);
    struct profile_function function = {
        .module = profile_add_module(profile, page->path, text_string(&module)),
        .entry = page->start,
        .name = text_string(&name),
    };
    page->latest = memory_zeroed(1, sizeof *page->latest);
    page->latest->function = profile_add_function(profile, &function);
    vector_push(&generated->versions, page->latest);
}

/* A piece that is seen again, as in another process, goes where it went before. */
static struct generated_version *version_for(struct generated *generated, const char *path,
                                             const piece *instructions)
{
    CLEANUP(text_deinit) struct text key = {0};
    text_add_bytes(&key, &path, sizeof path);
    text_add_bytes(&key, &instructions->items->address, sizeof instructions->items->address);
    vector_each (instruction, instructions)
        text_add_bytes(&key, instruction->bytes, instruction->length);
    uint32_t number = interner_add(&generated->piece_keys, key.chars, key.length);
    if (number == generated->piece_versions.count) {
        struct generated_page *page = page_at(generated, path, instructions->items->address);
        if (!page->latest || !all_fit(page->latest, instructions))
            add_version(generated, page);
        vector_push(&generated->piece_versions, page->latest);
    }
    return generated->piece_versions.items[number];
}

static uint32_t site_in(struct generated *generated, struct generated_version *version,
                        struct generated_instruction new)
{
    typeof(version->instructions) *known = &version->instructions;
    size_t index = vector_lower_bound(known, address, new.address);
    if (index < known->count && known->items[index].address == new.address)
        return known->items[index].site;

    new.site =
        ledger_add_site(generated->ledger, &(struct location){version->function, new.address},
                        x86_accesses((struct bytes){new.bytes, new.length}));
    vector_push(known, new);
    memmove(&known->items[index + 1], &known->items[index],
            (known->count - 1 - index) * sizeof new);
    known->items[index] = new;
    if (!version->is_unsaved)
        vector_push(&generated->unsaved, version);
    version->is_unsaved = true;
    return new.site;
}

void generated_add_sites(struct generated *generated, const char *path, struct run_addr start,
                         struct bytes code, id_vector *sites)
{
    CLEANUP(vector_deinit) piece instructions = {0};
    for (size_t done = 0; done < code.size;) {
        struct instruction decoded;
        x86_decode((struct bytes){code.data + done, code.size - done}, start.value + done,
                   &decoded);
        vector_push(&instructions, {decoded.address, .length = decoded.length});
        memcpy(vector_last(&instructions)->bytes, code.data + done, decoded.length);
        done += decoded.length;
        if (done < code.size && (start.value + done) / PAGE_SIZE == decoded.address / PAGE_SIZE)
            continue;
        struct generated_version *version = version_for(generated, path, &instructions);
        vector_each (instruction, &instructions)
            vector_push(sites, site_in(generated, version, *instruction));
        instructions.count = 0;
    }
}

static struct listing_line line_of(const struct generated_instruction *instruction,
                                   const uint8_t *copy)
{
    struct listing_line line = {instruction->address, {copy, instruction->length}};
    struct instruction decoded;
    if (!x86_decode(line.bytes, line.address, &decoded))
        line.kind = LINE_UNKNOWN;
    else if (instruction_has_target(&decoded))
        line.reference = (struct reference){REFERENCE_TARGET, decoded.immediate.value};
    return line;
}

static void list_version(const struct profile *profile, const struct generated_version *version,
                         struct listing *listing)
{
    const struct profile_function *function = &profile->functions.items[version->function];
    listing->name = function->name;
    listing->module = profile->modules.items[function->module].name;
    uint8_t *copy = arena_get(&listing->arena, version->instructions.count, X86_MAX_LENGTH);
    uint64_t end = 0;
    vector_each (instruction, &version->instructions) {
        if (!listing->parts.count || instruction->address != end)
            vector_push(&listing->parts, {instruction->address, {copy}});
        vector_last(&listing->parts)->code.size += instruction->length;
        memcpy(copy, instruction->bytes, instruction->length);
        vector_push(&listing->lines, line_of(instruction, copy));
        copy += instruction->length;
        end = instruction->address + instruction->length;
    }
    listing->is_excerpt = listing->parts.count > 1;
}

struct error *generated_save(struct generated *generated, struct profile_sink sink)
{
    while (generated->unsaved.count) {
        struct generated_version *version = vector_pop(&generated->unsaved);
        version->is_unsaved = false;
        CLEANUP(listing_deinit) struct listing listing = {0};
        list_version(generated->ledger->profile, version, &listing);
        TRY(sink.save_listing(sink.context, version->function, &listing));
    }
    return NULL;
}

void generated_deinit(struct generated *generated)
{
    vector_each (page, &generated->pages)
        free(*page);
    vector_each (version, &generated->versions) {
        vector_deinit(&(*version)->instructions);
        free(*version);
    }
    vector_deinit(&generated->pages);
    vector_deinit(&generated->versions);
    vector_deinit(&generated->piece_versions);
    vector_deinit(&generated->unsaved);
    interner_deinit(&generated->page_keys);
    interner_deinit(&generated->piece_keys);
}
