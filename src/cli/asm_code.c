#include "cli/asm_code.h"

#include "code/search.h"
#include "code/sources.h"
#include "view/inventory.h"
#include "view/listing_view.h"

static struct error *list_functions(struct invocation *call, struct library *library)
{
    CLEANUP(inventory_deinit) struct inventory inventory = {0};
    TRY(inventory_take(&inventory, library, arguments_choice(&call->arguments, "sort")));
    if (arguments_flag(&call->arguments, "json"))
        inventory_view_json(invocation_output(call), &inventory);
    else
        inventory_view_text(invocation_output(call), &inventory);
    return NULL;
}

static void attach_sources(struct invocation *call, struct source_reader *reader,
                           const struct finding *finding, struct listing *listing)
{
    const struct image *image = module_image(finding->module);
    source_reader_attach(reader, listing, image->modified);
    vector_each (source, &listing->sources)
        if (source->newer)
            warnings_add(&call->warnings,
                         "%s is newer than %s, so its lines may not match the code", source->path,
                         image->name);
    if (!debug_is_present(module_debug(finding->module)))
        warnings_add(&call->warnings, "there is no debug info, so no source; build with -g");
}

static void show_findings(struct invocation *call, const struct search *search)
{
    const struct arguments *arguments = &call->arguments;
    struct listing_options options = {
        .syntax = arguments_choice(arguments, "syntax") == X86_INTEL ? X86_INTEL : X86_ATT,
        .addresses = arguments_flag(arguments, "addresses") || arguments_flag(arguments, "bytes") ||
                     arguments_flag(arguments, "all"),
        .bytes = arguments_flag(arguments, "bytes"),
        .source = arguments_flag(arguments, "source"),
    };
    struct terminal *terminal = invocation_output(call);
    struct json_stream stream = {0};
    if (arguments_flag(arguments, "json")) {
        stream = json_stream_begin(terminal);
        json_stream_array(&stream, "functions");
    }

    CLEANUP(source_reader_destroyp) struct source_reader *reader = source_reader_create();
    CLEANUP(listing_deinit) struct listing listing = {0};
    const struct function *listed = NULL;
    vector_each (finding, &search->findings) {
        if (terminal_is_gone(terminal))
            break;
        if (listed && !stream.terminal)
            terminal_newline(terminal);
        if (finding->function != listed) {
            listed = finding->function;
            listing_deinit(&listing);
            module_list(finding->module, listed, &listing);
            search_rename(finding, &listing);
            if (options.source)
                attach_sources(call, reader, finding, &listing);
        }
        CLEANUP(freep) bool *focus = search_focus(search, finding, &listing);
        struct listing_subject subject = {&listing, .focus = focus};
        if (finding->copy) {
            subject.name = finding->name;
            subject.inlined_into = listing.name;
        }
        if (stream.terminal)
            json_stream_element(&stream, listing_view_json(&subject, &options));
        else
            listing_view_text(terminal, &subject, &options);
    }
    if (stream.terminal)
        json_stream_end(&stream);
}

static struct error *show(struct invocation *call, struct library *library)
{
    const char *function = call->arguments.operands[1];
    if (!function && !arguments_flag(&call->arguments, "all"))
        return list_functions(call, library);
    CLEANUP(search_deinit) struct search search = {0};
    TRY(search_library(&search, library, function, !arguments_flag(&call->arguments, "no-copies")));
    show_findings(call, &search);
    return NULL;
}

struct error *asm_code_run(struct invocation *call, const char *name, const string_vector *paths)
{
    CLEANUP(library_deinit) struct library library = {.name = name};
    vector_each (path, paths)
        TRY(library_add_file(&library, *path));
    struct error *error = show(call, &library);
    library_report_warnings(&library, &call->warnings);
    return error;
}
