#include "sample/symboliser.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "code/module.h"
#include "code/sources.h"

#include <stdlib.h>

enum {
    BLOCK_SIZE = 64, /* The bytes of code that one word of `line_starts` stands for. */
    FILE_WARNING_LIMIT = 10,
};

struct named_file {
    const struct code_file *file; /* NULL until a frame lies in it. */
    struct module *module;        /* NULL if it cannot be read, or no longer. */
    uint32_t profile_module;
    struct map locations; /* From an address to its location plus one. */
};

struct symboliser {
    struct profile *profile;
    struct profile_sink sink;
    struct source_reader *sources;   /* Or NULL. */
    VECTOR(struct named_file) files; /* By number. */
    /* All that is kept of the listings: by function and block, a bit where each line starts. */
    struct map line_starts;
    size_t unusable_files;
};

struct symboliser *symboliser_create(struct profile *profile, struct profile_sink sink,
                                     bool with_sources)
{
    struct symboliser *symboliser = memory_get(sizeof *symboliser);
    *symboliser = (struct symboliser){
        .profile = profile, .sink = sink, .sources = with_sources ? source_reader_create() : NULL};
    return symboliser;
}

void symboliser_destroy(struct symboliser *symboliser)
{
    vector_each (named, &symboliser->files) {
        module_closep(&named->module);
        map_deinit(&named->locations);
    }
    vector_deinit(&symboliser->files);
    map_deinit(&symboliser->line_starts);
    source_reader_destroyp(&symboliser->sources);
    free(symboliser);
}

static void give_up_file(struct symboliser *symboliser, struct named_file *named,
                         struct error *reason)
{
    if (++symboliser->unusable_files > FILE_WARNING_LIMIT) {
        error_destroy(reason);
        reason = error_new("more files could not be read; their code has names in brackets");
    }
    warnings_absorb(&symboliser->profile->warnings, reason);
    if (named->module)
        module_close(TAKE(named->module));
}

static uint32_t add_module(struct profile *profile, const struct image *image)
{
    CLEANUP(text_deinit) struct text identity = {0};
    for (size_t i = 0; i < image->build_id.size; i++)
        text_add_hex(&identity, image->build_id.data[i], 2);
    if (!identity.length)
        text_add_hex(&identity, hash_bytes(image->file.data, image->file.size), 16);
    return profile_add_module(profile, image->path, text_string(&identity));
}

static struct named_file *use_file(struct symboliser *symboliser, const struct code_file *file)
{
    vector_fill(&symboliser->files, file->number + 1);
    struct named_file *named = &symboliser->files.items[file->number];
    if (named->file)
        return named;
    named->file = file;
    if (!file->has_file)
        return named;

    struct image *image;
    struct error *error = code_file_open_image(file, &image);
    if (error) {
        give_up_file(symboliser, named, error);
    } else {
        named->module = module_create(image);
        named->profile_module = add_module(symboliser->profile, image);
    }
    return named;
}

/* Whether the file can be read, and all that was read from it so far can be believed. */
static bool check_file(struct symboliser *symboliser, struct named_file *named)
{
    if (named->module && !code_file_is_intact(named->file))
        give_up_file(symboliser, named, code_file_explain_change(named->file));
    return named->module;
}

/* The one location for all the code at `path` that has no function. */
static uint32_t add_stand_in(struct profile *profile, const char *path)
{
    CLEANUP(freep)
    char *name = path[0] == '[' ? string_copy(path) : string_format("[%s]", path_name(path));
    struct profile_function function = {.module = profile_add_module(profile, path, ""),
                                        .name = name};
    return profile_add_location(
        profile, &(struct location){.function = profile_add_function(profile, &function)});
}

static void note_line_starts(struct symboliser *symboliser, uint32_t function,
                             const struct listing *listing)
{
    vector_each (line, &listing->lines)
        map_slot(&symboliser->line_starts, map_pair(function, line->address / BLOCK_SIZE))->id |=
            UINT64_C(1) << line->address % BLOCK_SIZE;
}

static link_addr start_of_line(const struct symboliser *symboliser, uint32_t function,
                               link_addr address)
{
    for (link_addr at = address; address - at < BLOCK_SIZE; at--) {
        uint64_t starts = map_get(&symboliser->line_starts, map_pair(function, at / BLOCK_SIZE)).id;
        if (starts >> at % BLOCK_SIZE & 1)
            return at;
    }
    return address;
}

static struct error *save_code(struct symboliser *symboliser, struct named_file *named,
                               const struct function *function, uint32_t number)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    module_list(named->module, function, &listing);
    if (!code_file_is_intact(named->file))
        return NULL;
    if (symboliser->sources)
        source_reader_attach(symboliser->sources, &listing, module_image(named->module)->modified);
    note_line_starts(symboliser, number, &listing);
    return symboliser->sink.save_listing(symboliser->sink.context, number, &listing);
}

static struct error *add_function(struct symboliser *symboliser, struct named_file *named,
                                  const struct function *function, uint32_t *number)
{
    CLEANUP(vector_deinit) string_vector aliases = {0};
    module_function_aliases(named->module, function, &aliases);
    struct profile_function described = {
        .module = named->profile_module,
        .entry = function->entry,
        .name = module_function_name(named->module, function),
        .symbol = module_function_symbol(named->module, function),
        .aliases = aliases.items,
        .alias_count = aliases.count,
    };
    size_t known = symboliser->profile->functions.count;
    *number = profile_add_function(symboliser->profile, &described);
    return *number == known ? save_code(symboliser, named, function, *number) : NULL;
}

static struct error *add_location(struct symboliser *symboliser, struct named_file *named,
                                  link_addr address, uint32_t *number)
{
    struct profile *profile = symboliser->profile;
    const struct function *function = NULL;
    struct location location = {0};
    if (check_file(symboliser, named) && address != TRACE_NO_ADDRESS)
        function = module_function_at(named->module, address);
    if (function) {
        TRY(add_function(symboliser, named, function, &location.function));
        location.address = start_of_line(symboliser, location.function, address);
        location.place = module_place_at(named->module, location.address);
    }
    if (check_file(symboliser, named))
        warnings_add_all(&profile->warnings, &module_image(named->module)->warnings);
    *number = function && named->module ? profile_add_location(profile, &location)
                                        : add_stand_in(profile, named->file->path);
    return NULL;
}

static struct error *find_location(struct symboliser *symboliser, const struct trace_frame *frame,
                                   uint32_t *number)
{
    struct named_file *named = use_file(symboliser, frame->file);
    uint64_t known = map_get(&named->locations, frame->address).id;
    if (known) {
        *number = known - 1;
        return NULL;
    }
    TRY(add_location(symboliser, named, frame->address, number));
    map_slot(&named->locations, frame->address)->id = *number + UINT64_C(1);
    return NULL;
}

struct error *symboliser_add(struct symboliser *symboliser, const struct trace *trace)
{
    struct profile *profile = symboliser->profile;
    struct stack_node node = {.caller = NO_NODE};
    for (size_t i = trace->frame_count; i-- > 0;) {
        TRY(find_location(symboliser, &trace->frames[i], &node.location));
        node.caller = profile_add_node(profile, node);
        node.guessed = trace->frames[i].guessed;
    }
    if (!trace->frame_count) {
        node.location = add_stand_in(profile, "[unknown]");
        node.caller = profile_add_node(profile, node);
    }
    struct profile_row row = {.thread = profile_add_thread(profile, &trace->thread),
                              .stack = node.caller,
                              .end = trace->end};
    profile_add_sample(profile, (struct timed_sample){.nanoseconds = trace->nanoseconds,
                                                      .row = profile_add_row(profile, row)});
    return NULL;
}
