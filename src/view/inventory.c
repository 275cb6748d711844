#include "view/inventory.h"

#include "view/display.h"
#include "view/json.h"
#include "view/number.h"

#include <inttypes.h>

enum { NUMBER_WIDTH = 9 };

static void write_cell(struct terminal *terminal, enum style style, const char *text)
{
    terminal_write_right(terminal, style, text, NUMBER_WIDTH);
    terminal_spaces(terminal, 1);
}

static void write_item(struct terminal *terminal, const struct inventory *inventory,
                       const struct inventory_item *item)
{
    char address[sizeof "ffffffffffffffff"] = "";
    if (item->module)
        snprintf(address, sizeof address, "%" PRIx64, item->address);
    write_cell(terminal, STYLE_FAINT, address);
    write_cell(terminal, STYLE_PLAIN, item->module ? number_grouped(item->size).text : "-");
    if (inventory->knows_inlining)
        write_cell(terminal, STYLE_PLAIN, item->copies ? number_grouped(item->copies).text : "");
    terminal_spaces(terminal, 1);
    terminal_write_name(terminal, STYLE_FUNCTION, item->name, terminal_room(terminal));
    if (inventory->has_members && item->module &&
        terminal_room(terminal) >= 2 + display_width(item->module))
        terminal_print(terminal, STYLE_LOCATION, "  %s", item->module);
    terminal_newline(terminal);
}

void inventory_view_text(struct terminal *terminal, const struct inventory *inventory)
{
    write_cell(terminal, STYLE_HEADING, "address");
    write_cell(terminal, STYLE_HEADING, "bytes");
    if (inventory->knows_inlining)
        write_cell(terminal, STYLE_HEADING, "inlined");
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
        terminal_print(terminal, STYLE_FAINT, ", and %s that exist only inlined",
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
            &stream, json_pack("{so so so so sI so so}", "name", json_text(item->name), "symbol",
                               json_text(item->symbol), "module", json_text(item->module),
                               "address", item->module ? json_address(item->address) : json_null(),
                               "size", (json_int_t)item->size, "inlined",
                               known ? json_integer(item->copies) : json_null(), "inlined_size",
                               known ? json_integer(item->copied_bytes) : json_null()));
    }
    json_stream_end(&stream);
}
