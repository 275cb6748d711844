#include "view/inventory.h"

#include "view/display.h"
#include "view/json.h"
#include "view/number.h"

#include <inttypes.h>

enum { ADDRESS_WIDTH = 10, NUMBER_WIDTH = 8 };

static void write_cell(struct terminal *terminal, enum style style, const char *text, size_t width)
{
    terminal_write_right(terminal, style, text, width);
    terminal_spaces(terminal, 1);
}

static void write_number(struct terminal *terminal, uint64_t number)
{
    write_cell(terminal, STYLE_PLAIN, number ? number_grouped(number).text : "-", NUMBER_WIDTH);
}

static void write_if_room(struct terminal *terminal, enum style style, const char *separator,
                          const char *text)
{
    if (terminal_room(terminal) >= strlen(separator) + display_width(text))
        terminal_print(terminal, style, "%s%s", separator, text);
}

static void write_item(struct terminal *terminal, const struct inventory *inventory,
                       const struct inventory_item *item)
{
    char address[sizeof "0xffffffffffffffff"] = "-";
    if (item->module)
        snprintf(address, sizeof address, "0x%" PRIx64, item->address);
    write_cell(terminal, STYLE_FAINT, address, ADDRESS_WIDTH);
    write_number(terminal, item->size);
    if (inventory->knows_inlining) {
        write_number(terminal, item->copies);
        write_number(terminal, item->copied_bytes);
    }
    terminal_spaces(terminal, 1);
    terminal_write_name(terminal, STYLE_FUNCTION, item->name, terminal_room(terminal));
    for (size_t i = 0; i < item->alias_count; i++)
        write_if_room(terminal, STYLE_FAINT, " = ",
                      inventory->aliases.items[item->first_alias + i]);
    if (inventory->has_members && item->module)
        write_if_room(terminal, STYLE_LOCATION, "  ", item->module);
    terminal_newline(terminal);
}

static json_t *aliases_of(const struct inventory *inventory, const struct inventory_item *item)
{
    json_t *aliases = allocated(json_array());
    for (size_t i = 0; i < item->alias_count; i++)
        json_array_append_new(aliases, json_text(inventory->aliases.items[item->first_alias + i]));
    return aliases;
}

void inventory_view_text(struct terminal *terminal, const struct inventory *inventory)
{
    write_cell(terminal, STYLE_HEADING, "address", ADDRESS_WIDTH);
    write_cell(terminal, STYLE_HEADING, "bytes", NUMBER_WIDTH);
    if (inventory->knows_inlining) {
        write_cell(terminal, STYLE_HEADING, "inlined", NUMBER_WIDTH);
        write_cell(terminal, STYLE_HEADING, "as bytes", NUMBER_WIDTH);
    }
    terminal_print(terminal, STYLE_HEADING, " function\n");

    uint64_t functions = 0, bytes = 0;
    vector_each (item, &inventory->items) {
        write_item(terminal, inventory, item);
        functions += item->module != NULL;
        bytes += item->size;
    }
    terminal_print(terminal, STYLE_FAINT, "%s function%s in %s", number_grouped(functions).text,
                   functions == 1 ? "" : "s", number_bytes(bytes).text);
    if (!inventory->knows_inlining)
        terminal_write(terminal, STYLE_FAINT, "; without debug info, inlining is not known");
    else if (functions < inventory->items.count)
        terminal_print(terminal, STYLE_FAINT, ", and %s found only inlined",
                       number_grouped(inventory->items.count - functions).text);
    terminal_newline(terminal);
}

void inventory_view_json(struct terminal *terminal, const struct inventory *inventory)
{
    struct json_stream stream = json_stream_begin(terminal);
    json_stream_array(&stream, "functions");
    vector_each (item, &inventory->items) {
        bool known = inventory->knows_inlining;
        json_stream_element(
            &stream, json_pack("{so so so so so sI so so}", "name", json_text(item->name), "symbol",
                               json_text(item->symbol), "aliases", aliases_of(inventory, item),
                               "module", json_text(item->module), "address",
                               item->module ? json_address(item->address) : json_null(), "size",
                               (json_int_t)item->size, "inlined",
                               known ? json_integer(item->copies) : json_null(), "inlined_size",
                               known ? json_integer(item->copied_bytes) : json_null()));
    }
    json_stream_end(&stream);
}
