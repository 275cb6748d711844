#include "count/generated.h"

#include "base/file.h"
#include "base/text.h"
#include "x86/decode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/user.h>

/* It has no padding, as it is part of a key. */
struct generated_instruction {
    uint64_t address;
    uint8_t length, bytes[X86_MAX_LENGTH];
};

struct generated_version {
    uint32_t function;
    bool is_unsaved;
    VECTOR(struct generated_instruction) instructions; /* By address; they do not overlap. */
};

/* Gives where it would stand among the version's instructions. */
static bool fits(const struct generated_version *version, const struct generated_instruction *new,
                 size_t *index)
{
    *index = vector_lower_bound(&version->instructions, address, new->address + new->length);
    const struct generated_instruction *all = version->instructions.items;
    return !*index || all[*index - 1].address + all[*index - 1].length <= new->address;
}

/* A function is known by its module and entry, so each version needs a module of its own. */
static struct generated_version *add_version(struct generated *generated, const char *path,
                                             uint64_t page, uint32_t number)
{
    struct profile *profile = generated->ledger->profile;
    CLEANUP(text_deinit) struct text name = {0};
    CLEANUP(text_deinit) struct text identity = {0};
    text_add_format(&name, path[0] == '[' ? "%s+0x%" PRIx64 : "[%s]+0x%" PRIx64, path_name(path),
                    page);
    if (number > 1) {
        text_add_format(&name, "#%u", number);
        text_add_format(&identity, "version %u", number);
    }
    struct profile_function function = {
        .module = profile_add_module(profile, path, text_string(&identity)),
        .entry = page,
        .name = text_string(&name),
    };
    struct generated_version *version = memory_get(sizeof *version);
    *version = (struct generated_version){profile_add_function(profile, &function)};
    vector_push(&generated->versions, version);
    return version;
}

/* Gives the function that it has become part of. */
static uint32_t add_instruction(struct generated *generated, const char *path,
                                struct generated_instruction new)
{
    uint64_t start = new.address &PAGE_MASK, key[] = {(uintptr_t)path, start};
    uint32_t number = interner_add(&generated->page_keys, key, sizeof key);
    vector_fill(&generated->pages, number + 1);
    struct generated_page *page = &generated->pages.items[number];
    size_t index;
    if (!page->latest || !fits(page->latest, &new, &index)) {
        page->latest = add_version(generated, path, start, ++page->version_count);
        index = 0;
    }
    struct generated_version *version = page->latest;
    size_t following = vector_push(&version->instructions, new) - index;
    struct generated_instruction *place = &version->instructions.items[index];
    memmove(place + 1, place, following * sizeof new);
    *place = new;
    if (!version->is_unsaved)
        vector_push(&generated->unsaved, version);
    version->is_unsaved = true;
    return version->function;
}

void generated_add_sites(struct generated *generated, const char *path, struct run_addr start,
                         struct bytes code, id_vector *sites)
{
    for (size_t done = 0; done < code.size;) {
        struct access_summary does =
            x86_accesses((struct bytes){code.data + done, code.size - done});
        struct {
            const char *path;
            struct generated_instruction instruction;
        } key = {path, {start.value + done, does.length}};
        memcpy(key.instruction.bytes, code.data + done, does.length);
        uint32_t number = interner_add(&generated->instruction_keys, &key, sizeof key);
        if (number == generated->sites.count) {
            struct location location = {add_instruction(generated, path, key.instruction),
                                        key.instruction.address};
            vector_push(&generated->sites, ledger_add_site(generated->ledger, &location, does));
        }
        vector_push(sites, generated->sites.items[number]);
        done += does.length;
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
    listing->is_excerpt = true;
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
    vector_each (version, &generated->versions) {
        vector_deinit(&(*version)->instructions);
        free(*version);
    }
    vector_deinit(&generated->pages);
    vector_deinit(&generated->versions);
    vector_deinit(&generated->sites);
    vector_deinit(&generated->unsaved);
    interner_deinit(&generated->page_keys);
    interner_deinit(&generated->instruction_keys);
}
