#include "code/assembly.h"

#include "asmtext/dialect.h"
#include "base/interner.h"
#include "binary/names.h"

static struct assembly_name name_of(struct assembly *assembly, uint32_t number)
{
    struct excerpt spelling = assembly->outline.symbols.items[number].name;
    const char *symbol = arena_copy(&assembly->arena, spelling.chars, spelling.length);
    CLEANUP(text_deinit) struct text name = {0};
    name_of_symbol(symbol, &name);
    return (struct assembly_name){arena_string(&assembly->arena, text_string(&name)), symbol};
}

/* `owners` gives for each routine the number of its function, counted from 1. */
static void add_functions(struct assembly *assembly, uint32_t *owners)
{
    const struct outline *outline = &assembly->outline;
    for (uint32_t routine = 1; routine < outline->routines.count; routine++) {
        struct assembly_name name = name_of(assembly, outline->routines.items[routine].symbol);
        struct excerpt owner_name = {name.symbol, name_owner_length(name.symbol)};
        uint32_t owner = owners[outline->symbols.items[outline_find(outline, owner_name)].routine];
        if (!owner) {
            owner = vector_push(&assembly->functions, {0}) + 1;
            vector_push(&vector_last(&assembly->functions)->names, name);
        }
        struct assembly_function *function = &assembly->functions.items[owner - 1];
        vector_push(&function->routines, routine);
        function->instructions += outline->routines.items[routine].instructions;
        owners[routine] = owner;
    }
}

static void add_aliases(struct assembly *assembly, const uint32_t *owners)
{
    const struct outline *outline = &assembly->outline;
    for (uint32_t number = 1; number < outline->symbols.count; number++) {
        const struct outline_symbol *symbol = &outline->symbols.items[number];
        if (symbol->routine && outline->routines.items[symbol->routine].symbol != number &&
            !outline_is_local(symbol->name))
            vector_push(&assembly->functions.items[owners[symbol->routine] - 1].names,
                        name_of(assembly, number));
    }
}

static void mark_ambiguous(struct assembly *assembly)
{
    CLEANUP(interner_deinit) struct interner names = {0};
    CLEANUP(vector_deinit) VECTOR(struct assembly_function *) first_bearers = {0};
    vector_each (function, &assembly->functions) {
        const char *name = function->names.items[0].name;
        uint32_t number = interner_add(&names, name, strlen(name));
        if (number < first_bearers.count)
            function->ambiguous = first_bearers.items[number]->ambiguous = true;
        else
            vector_push(&first_bearers, function);
    }
}

struct error *assembly_open(struct assembly *assembly, const char *path, struct warnings *warnings)
{
    *assembly = (struct assembly){.path = path};
    TRY(file_map(path, &assembly->file));
    struct excerpt source = statement_source(assembly->file.bytes);
    TRY(dialect_require_x86(source, path, &assembly->intel));
    /* Only LLVM writes this label, and GNU as refuses some of its directives. */
    assembly->assembler =
        memmem(source.chars, source.length, ".Lfunc_end", strlen(".Lfunc_end")) ? "clang" : "gcc";
    outline_init(&assembly->outline, source, !string_ends_with(path, ".s"));
    if (assembly->outline.cut_short)
        warnings_add(warnings, "%s ends within a function, so some code is missing; write it again",
                     path);
    if (assembly->outline.unexpanded)
        warnings_add(warnings,
                     "%s has macros, conditions or includes, which are not expanded; for the code "
                     "that results, run `gcc -g -c %s` and name the object",
                     path, path);

    CLEANUP(freep)
    uint32_t *owners = memory_zeroed(assembly->outline.routines.count, sizeof *owners);
    add_functions(assembly, owners);
    add_aliases(assembly, owners);
    mark_ambiguous(assembly);
    return NULL;
}

void assembly_deinit(struct assembly *assembly)
{
    vector_each (function, &assembly->functions) {
        vector_deinit(&function->names);
        vector_deinit(&function->routines);
    }
    vector_deinit(&assembly->functions);
    outline_deinit(&assembly->outline);
    arena_deinit(&assembly->arena);
    file_unmap(&assembly->file);
}
