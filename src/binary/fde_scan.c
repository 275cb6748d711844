#include "binary/fde_scan.h"

#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_MASK = 0x0f, APPLICATION_MASK = 0x70 };

/* How the FDEs of one common information entry (CIE) are encoded. */
struct encodings {
    uint8_t address, handlers;
    bool known;
};

union packed_encodings {
    struct encodings encodings;
    uint64_t id;
};

link_addr encoded_pointer(struct cursor *cursor, uint8_t encoding, link_addr origin)
{
    link_addr here = origin + cursor->offset;
    unsigned format = encoding & FORMAT_MASK, width = format & ~DW_EH_PE_signed;
    uint64_t value = 0;
    if (width == DW_EH_PE_absptr)
        value = cursor_u64(cursor);
    else if (width == DW_EH_PE_uleb128)
        value = format == width ? cursor_uleb(cursor) : (uint64_t)cursor_sleb(cursor);
    else if (width <= DW_EH_PE_udata8)
        value = format == width ? cursor_unsigned(cursor, 1 << (width - 1))
                                : (uint64_t)cursor_signed(cursor, 1 << (width - 1));
    else
        cursor->failed = true;
    return value && (encoding & APPLICATION_MASK) == DW_EH_PE_pcrel ? here + value : value;
}

static struct encodings encodings_of(const Dwarf_CIE *cie)
{
    struct encodings encodings = {DW_EH_PE_absptr, DW_EH_PE_omit, true};
    struct cursor cursor =
        cursor_over((struct bytes){cie->augmentation_data, cie->augmentation_data_size});
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            encodings.address = cursor_unsigned(&cursor, 1);
        else if (*letter == 'L')
            encodings.handlers = cursor_unsigned(&cursor, 1);
        else if (*letter == 'P')
            encoded_pointer(&cursor, cursor_unsigned(&cursor, 1), 0);
    }
    return encodings;
}

static bool read_fde(const Dwarf_FDE *entry, struct encodings encodings, link_addr origin,
                     struct fde *fde)
{
    struct cursor cursor = cursor_over((struct bytes){entry->start, entry->end - entry->start});
    *fde = (struct fde){.start = encoded_pointer(&cursor, encodings.address, origin)};
    fde->end = fde->start + encoded_pointer(&cursor, encodings.address & FORMAT_MASK, 0);
    if (encodings.handlers != DW_EH_PE_omit && cursor_uleb(&cursor))
        fde->handlers = encoded_pointer(&cursor, encodings.handlers, origin);
    return !cursor.failed;
}

bool fde_scan(const struct image *image, const struct section *section, bool is_eh_frame,
              fde_vector *fdes)
{
    CLEANUP(map_deinit) struct map cies = {0};
    Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!data || !data->d_buf)
        return data != NULL;

    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;; offset = next) {
        int status = dwarf_next_cfi(image->file.data, data, is_eh_frame, offset, &next, &entry);
        if (status)
            return status > 0;
        if (dwarf_cfi_cie_p(&entry)) {
            union packed_encodings packed = {.id = 0};
            packed.encodings = encodings_of(&entry.cie);
            map_slot(&cies, offset)->id = packed.id;
            continue;
        }
        union packed_encodings packed = {.id = map_get(&cies, entry.fde.CIE_pointer).id};
        link_addr origin = section->header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf);
        struct fde fde;
        if (!packed.encodings.known || !read_fde(&entry.fde, packed.encodings, origin, &fde))
            return false;
        /* A linker leaves the FDE of a discarded function at an address that is no code. */
        if (fde.start < fde.end && fde.end - fde.start <= image_code_at(image, fde.start).size)
            vector_push(fdes, fde);
    }
}
