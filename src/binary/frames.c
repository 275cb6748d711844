#include "binary/frames.h"

#include "binary/debug_file.h"
#include "binary/dwarf_handle.h"
#include "binary/expression.h"
#include "binary/fde_scan.h"

#include <stdlib.h>

struct frames {
    struct image *image;
    Dwarf_CFI *eh_frame;
    Dwarf_CFI *debug_frame; /* Sought only once .eh_frame has failed, since it costs far more. */
    struct image *debug_frame_owner;
    bool debug_frame_sought, scanned;
    fde_vector fdes;
    struct span recent_span; /* Where `recent` holds: code is mostly asked about in order. */
    const struct row *recent;
    struct interner rows, expressions;
};

/*
 * libdw overlooks the search table if its section follows .eh_frame, where gold puts it, and then
 * reads and keeps every FDE. With the section's name hidden it finds both by the program headers.
 */
static Dwarf_CFI *open_eh_frame(const struct image *image)
{
    struct section entries, table;
    if (!section_named(image, ".eh_frame", &entries) ||
        !section_named(image, ".eh_frame_hdr", &table) ||
        elf_ndxscn(table.handle) < elf_ndxscn(entries.handle))
        return dwarf_getcfi_elf(image->elf);
    GElf_Shdr nameless = entries.header;
    nameless.sh_name = 0;
    gelf_update_shdr(entries.handle, &nameless);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(image->elf);
    gelf_update_shdr(entries.handle, &entries.header);
    return cfi ?: dwarf_getcfi_elf(image->elf);
}

struct frames *frames_create(struct image *image)
{
    struct frames *frames = memory_zeroed(1, sizeof *frames);
    frames->image = image;
    frames->eh_frame = open_eh_frame(image);
    return frames;
}

void frames_destroy(struct frames *frames)
{
    dwarf_cfi_end(frames->eh_frame);
    vector_deinit(&frames->fdes);
    interner_deinit(&frames->rows);
    interner_deinit(&frames->expressions);
    free(frames);
}

static Dwarf_CFI *debug_frame(struct frames *frames)
{
    if (frames->debug_frame_sought)
        return frames->debug_frame;
    frames->debug_frame_sought = true;

    struct section section;
    struct image *owner = frames->image;
    if (!section_named(owner, ".debug_frame", &section))
        owner = debug_file_of(owner);
    if (owner && section_named(owner, ".debug_frame", &section)) {
        frames->debug_frame = dwarf_getcfi(dwarf_handle_of(frames->image, owner));
        frames->debug_frame_owner = owner;
    }
    return frames->debug_frame;
}

static void scan(struct frames *frames, const struct image *owner, const char *name)
{
    struct section section;
    if (section_named(owner, name, &section) &&
        !fde_scan(frames->image, &section, section.header.sh_flags & SHF_ALLOC, &frames->fdes))
        warnings_add(&frames->image->warnings, "%s: its %s is damaged; the part before is used",
                     owner->path, name);
}

static int compare_fdes(const void *left, const void *right)
{
    const struct fde *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

const fde_vector *frames_all(struct frames *frames)
{
    if (!frames->scanned) {
        frames->scanned = true;
        scan(frames, frames->image, ".eh_frame");
        if (debug_frame(frames))
            scan(frames, frames->debug_frame_owner, ".debug_frame");
        vector_sort_by_key(&frames->fdes, start, compare_fdes);
    }
    return &frames->fdes;
}

const struct fde *frames_covering(struct frames *frames, link_addr address)
{
    const fde_vector *fdes = frames_all(frames);
    size_t after = vector_lower_bound(fdes, start, address + 1);
    return after && address < fdes->items[after - 1].end ? &fdes->items[after - 1] : NULL;
}

static struct rule register_rule(struct frames *frames, Dwarf_Frame *frame, int column,
                                 enum reg reg)
{
    Dwarf_Op storage[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, column, storage, &operations, &count) != 0)
        return (struct rule){RULE_UNKNOWN};
    if (count)
        return expression_to_rule(operations, count, true, &frames->expressions);

    /*
     * libdw says "undefined" also for a register that the CFI does not mention, unless it takes
     * that register for callee-saved. It fails to do so for rbx.
     */
    register_set meant = (CALLEE_SAVED & ~REGISTER_BIT(RBX)) | REGISTER_BIT(RIP);
    return (struct rule){operations && register_in(meant, reg) ? RULE_UNKNOWN : RULE_SAME};
}

static const struct row *row_in(struct frames *frames, Dwarf_CFI *table, link_addr address)
{
    CLEANUP(freep) Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return NULL;

    Dwarf_Op *operations;
    size_t count;
    bool signal_frame;
    Dwarf_Addr end;
    int return_column = dwarf_frame_info(frame, NULL, &end, &signal_frame);
    if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0)
        return NULL;
    struct row row = {
        .cfa = expression_to_rule(operations, count, false, &frames->expressions),
        .signal_frame = signal_frame,
    };
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        row.registers[reg] = register_rule(frames, frame, reg == RIP ? return_column : reg, reg);
    frames->recent_span = (struct span){address, end};
    return frames->recent = interner_copy(&frames->rows, &row, sizeof row);
}

const struct row *frames_row(struct frames *frames, link_addr address)
{
    if (span_contains(frames->recent_span, address))
        return frames->recent;
    return row_in(frames, frames->eh_frame, address)
               ?: row_in(frames, debug_frame(frames), address);
}
