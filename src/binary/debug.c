#include "binary/debug_units.h"
#include "binary/die_name.h"
#include "binary/die_parameters.h"
#include "binary/names.h"

#include <dwarf.h>

const struct scope *scope_parent(const struct scope *scope)
{
    return scope->parent;
}

const struct scope *scope_host(const struct scope *scope)
{
    while (scope->parent)
        scope = scope->parent;
    return scope;
}

const char *debug_scope_name(struct debug *debug, const struct scope *scope)
{
    Dwarf_Die die = scope->die;
    union map_value *known = map_slot(&debug->names, (uintptr_t)die_declaration(&die).addr);
    CLEANUP(text_deinit) struct text name = {0};
    if (!known->pointer && die_name(&die, &name))
        known->pointer = (void *)interner_string(&debug->strings, text_string(&name));
    return known->pointer;
}

const char *debug_scope_full_name(struct debug *debug, const struct scope *scope)
{
    Dwarf_Die die = scope->die;
    const char *name = debug_scope_name(debug, scope);
    union map_value *known = map_slot(&debug->full_names, (uintptr_t)die_declaration(&die).addr);
    if (!name || known->pointer)
        return known->pointer;

    const char *symbol = die_symbol(&die), *arguments = strchr(die_identifier(&die) ?: "", '<');
    CLEANUP(text_deinit) struct text full = {0};
    text_add(&full, name);
    if (!symbol)
        die_add_parameters(&die, &full);
    else if (arguments && name_is_legacy_rust(symbol))
        text_add_format(&full, "::%s", arguments);
    known->pointer = (void *)interner_string(&debug->strings, text_string(&full));
    return known->pointer;
}

const char *debug_full_path(struct debug *debug, struct unit *unit, const char *name)
{
    if (!name)
        return NULL;
    union map_value *known = map_slot(&debug->paths, (uintptr_t)name);
    if (!known->pointer) {
        /* libdw has put the file's folder in front, which may be the compiler's own already. */
        Dwarf_Attribute attribute;
        const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
        bool whole = name[0] == '/' || !folder || !*folder ||
                     (string_starts_with(name, folder) && name[strlen(folder)] == '/');
        CLEANUP(freep)
        char *path =
            whole ? string_copy(name)
                  : string_format("%s/%s", folder, name + 2 * string_starts_with(name, "./"));
        known->pointer = (void *)interner_string(&debug->strings, path);
    }
    return known->pointer;
}

static struct scope *scope_in(struct unit *unit, link_addr address)
{
    const struct range *range = ranges_find(&unit->scope_ranges, address);
    return range ? unit->scopes.items[range->id] : NULL;
}

const struct scope *debug_scope_at(struct debug *debug, link_addr address)
{
    struct unit *unit = debug_unit_at(debug, address);
    return unit ? scope_in(unit, address) : NULL;
}

static const struct place *call_of(struct debug *debug, struct scope *copy);

/* A line of the function that `scope` stands for. */
static const struct place *place_in(struct debug *debug, const struct scope *scope,
                                    const char *file, uint64_t line)
{
    struct place place = {.file = file, .line = line};
    if (scope && scope->parent) {
        place.function = debug_scope_name(debug, scope) ?: "[unnamed]";
        place.caller = call_of(debug, (struct scope *)scope);
    }
    return interner_copy(&debug->places, &place, sizeof place);
}

static const struct place *call_of(struct debug *debug, struct scope *copy)
{
    if (copy->call)
        return copy->call;
    Dwarf_Attribute attribute;
    Dwarf_Word index, line = 0;
    Dwarf_Files *files;
    const char *file = NULL;
    if (dwarf_formudata(dwarf_attr(&copy->die, DW_AT_call_file, &attribute), &index) == 0 &&
        dwarf_getsrcfiles(&copy->unit->die, &files, NULL) == 0)
        file = debug_full_path(debug, copy->unit, dwarf_filesrc(files, index, NULL, NULL));
    dwarf_formudata(dwarf_attr(&copy->die, DW_AT_call_line, &attribute), &line);
    copy->call = place_in(debug, copy->parent, file, line);
    return copy->call;
}

const struct place *debug_scope_call(struct debug *debug, const struct scope *copy)
{
    return call_of(debug, (struct scope *)copy);
}

const struct place *debug_place_at(struct debug *debug, link_addr address)
{
    struct unit *unit = debug_unit_at(debug, address);
    if (!unit)
        return NULL;
    const struct scope *scope = scope_in(unit, address);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return scope && scope->parent ? place_in(debug, scope, NULL, 0) : NULL;
    return place_in(debug, scope, debug_full_path(debug, unit, dwarf_linesrc(row, NULL, NULL)),
                    (unsigned)line);
}
