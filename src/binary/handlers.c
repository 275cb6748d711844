#include "binary/handlers.h"

#include "binary/fde_scan.h"

#include <dwarf.h>

void handlers_read(const struct image *image, const struct fde *fde, range_table *handlers)
{
    if (!fde->handlers)
        return;
    struct cursor cursor = cursor_over(image_bytes_at(image, fde->handlers));
    uint8_t encoding = cursor_unsigned(&cursor, 1);
    link_addr base =
        encoding == DW_EH_PE_omit ? fde->start : encoded_pointer(&cursor, encoding, fde->handlers);
    if (cursor_unsigned(&cursor, 1) != DW_EH_PE_omit)
        cursor_uleb(&cursor); /* Where the table of types is. */
    encoding = cursor_unsigned(&cursor, 1);

    struct cursor sites = cursor_over(cursor_take(&cursor, cursor_uleb(&cursor)));
    while (cursor_left(&sites) && !sites.failed) {
        link_addr start = fde->start + encoded_pointer(&sites, encoding, 0);
        uint64_t length = encoded_pointer(&sites, encoding, 0);
        uint64_t pad = encoded_pointer(&sites, encoding, 0);
        cursor_uleb(&sites); /* The action. */
        if (pad && !sites.failed)
            ranges_add(handlers, start, start + length, base + pad);
    }
    ranges_seal(handlers);
}
