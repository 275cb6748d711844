#include "view/assembly_view.h"

static json_t *row_text(const struct assembly_row *row)
{
    CLEANUP(freep)
    char *text = string_format("%s%s%s", row->name, *row->operands ? " " : "", row->operands);
    return json_text(text);
}

/* Takes over `labels` and `directives`, which stand before the instruction. */
static json_t *instruction(const struct listing *common, const struct assembly_row *row,
                           json_t *labels, json_t *directives)
{
    const struct place *place = row->place;
    return json_pack("{sn sn so so so so so so}", "address", "bytes", "text", row_text(row), "file",
                     json_text(place ? place->file : NULL), "line",
                     place ? json_integer(place->line) : json_null(), "source",
                     json_text(listing_source_text(common, place)), "labels", labels, "directives",
                     directives);
}

static void set_code(json_t *function, const struct assembly_listing *listing)
{
    json_t *instructions = json_array(), *labels = json_array(), *directives = json_array();
    vector_each (row, &listing->code) {
        if (row->kind == ROW_LABEL || row->kind == ROW_DIRECTIVE)
            json_array_append_new(row->kind == ROW_LABEL ? labels : directives, row_text(row));
        if (row->kind != ROW_INSTRUCTION)
            continue;
        json_auto_t *element = instruction(&listing->common, row, labels, directives);
        if (row->wanted)
            json_array_append(instructions, element);
        labels = json_array();
        directives = json_array();
    }
    json_object_set_new(function, "instructions", instructions);
    json_object_set_new(function, "trailing",
                        json_pack("{so so}", "labels", labels, "directives", directives));
}

static json_t *constants(const struct assembly_listing *listing)
{
    json_t *array = json_array(), *constant = NULL;
    vector_each (row, &listing->constants) {
        if (row->kind == ROW_LABEL || row->kind == ROW_ASSIGNMENT) {
            size_t suffix = row->kind == ROW_ASSIGNMENT ? strlen(" =") : 0;
            constant = json_pack("{so s[] sb}", "name",
                                 json_text_of_bytes(row->name, strlen(row->name) - suffix), "data",
                                 "complete", true);
            json_array_append_new(array, constant);
        }
        if (row->kind == ROW_OMISSION)
            json_object_set_new(constant, "complete", json_false());
        else if (row->kind != ROW_LABEL)
            json_array_append_new(json_object_get(constant, "data"), row_text(row));
    }
    return array;
}

json_t *assembly_view_json(const struct assembly_listing *listing)
{
    const struct listing *common = &listing->common;
    json_t *aliases = json_array();
    vector_each (alias, &common->aliases)
        json_array_append_new(aliases, json_text(*alias));
    json_t *function = json_pack("{so so so so sn}", "name", json_text(common->name), "symbol",
                                 json_text(common->symbol), "module", json_text(common->module),
                                 "aliases", aliases, "inlined_into");
    set_code(function, listing);
    json_object_set_new(function, "constants", constants(listing));
    return function;
}

json_t *assembly_view_list_json(const struct assembly *assembly,
                                const struct assembly_function *function)
{
    const struct assembly_name *own = function->names.items;
    json_t *aliases = json_array();
    vector_each (alias, &function->names)
        if (!string_equals(alias->name, own->name))
            json_array_append_new(aliases, json_text(alias->name));
    return json_pack("{so so so so sn sI}", "name", json_text(own->name), "symbol",
                     json_text(own->symbol), "module", json_text(path_name(assembly->path)),
                     "aliases", aliases, "size", "instruction_count",
                     (json_int_t)function->instructions);
}
