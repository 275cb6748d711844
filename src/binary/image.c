#include "binary/image.h"

#include "base/text.h"
#include "binary/identify.h"
#include "binary/object.h"
#include "binary/sections.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/user.h>

__attribute__((constructor)) static void set_up_libelf(void)
{
    elf_version(EV_CURRENT);
}

static bool segment_at(const struct image *image, size_t index, GElf_Phdr *segment)
{
    return gelf_getphdr(image->elf, (int)index, segment) != NULL;
}

static void add_region(struct image *image, struct region region, uint64_t offset, uint64_t size)
{
    if (region.end <= region.start)
        return;
    uint64_t room = region.end - region.start;
    if (size > room)
        size = room;
    region.bytes = bytes_slice(image->file, offset, size);
    if (region.bytes.size < size)
        warnings_add(&image->warnings, "%s is cut short; what is left of it is used", image->path);
    vector_push(&image->regions, region);
}

static void add_sections(struct image *image)
{
    for (struct section section = {0}; section_next(image, &section);) {
        const GElf_Shdr *header = &section.header;
        bool empty = header->sh_type == SHT_NOBITS;
        /* .tbss is a template for each thread, and shares its addresses with what follows it. */
        if (!(header->sh_flags & SHF_ALLOC) || (empty && header->sh_flags & SHF_TLS))
            continue;
        struct region region = {
            .name = section.name,
            .start = header->sh_addr,
            .end = header->sh_addr + header->sh_size,
            .executable = header->sh_flags & SHF_EXECINSTR,
            .writable = header->sh_flags & SHF_WRITE,
        };
        add_region(image, region, header->sh_offset, empty ? 0 : header->sh_size);
    }
}

static void add_segments(struct image *image)
{
    GElf_Phdr segment;
    for (size_t i = 0; segment_at(image, i, &segment); i++) {
        struct region region = {
            .name = "",
            .start = segment.p_vaddr,
            .end = segment.p_vaddr + segment.p_memsz,
            .executable = segment.p_flags & PF_X,
            .writable = segment.p_flags & PF_W,
        };
        if (segment.p_type == PT_LOAD)
            add_region(image, region, segment.p_offset, segment.p_filesz);
    }
}

static int compare_regions(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

static void drop_overlapping_regions(struct image *image)
{
    size_t kept = 0;
    vector_each (region, &image->regions) {
        if (kept && region->start < image->regions.items[kept - 1].end)
            warnings_add(&image->warnings, "%s has sections that overlap; the first is used",
                         image->path);
        else
            image->regions.items[kept++] = *region;
    }
    image->regions.count = kept;
}

static struct error *load(struct image *image)
{
    GElf_Ehdr header;
    TRY(identify_require_elf(image->file, image->path));
    /* An object is changed by linking it, and in an archive it is not aligned. */
    memcpy(&header, image->file.data, sizeof header);
    if (header.e_type == ET_REL || (uintptr_t)image->file.data % _Alignof(GElf_Ehdr))
        image->file.data = arena_copy(&image->arena, image->file.data, image->file.size);
    image->elf = elf_memory((char *)image->file.data, image->file.size);
    if (!image->elf || !gelf_getehdr(image->elf, &header))
        return error_new("%s is a damaged ELF file (%s); copy or build it again", image->path,
                         elf_errmsg(-1));
    image->kind = header.e_type == ET_EXEC  ? IMAGE_FIXED
                  : header.e_type == ET_DYN ? IMAGE_MOVABLE
                                            : IMAGE_OBJECT;
    image->entry = header.e_entry;

    const void *build_id;
    ssize_t build_id_size = dwelf_elf_gnu_build_id(image->elf, &build_id);
    if (build_id_size > 0)
        image->build_id = (struct bytes){build_id, build_id_size};

    if (header.e_shoff && !elf_nextscn(image->elf, NULL)) {
        if (image->kind == IMAGE_OBJECT)
            return error_new("%s is cut short or damaged: it has lost its section table; build it "
                             "again",
                             image->path);
        warnings_add(&image->warnings,
                     "%s is cut short or damaged: it has lost its section table, and with it its "
                     "symbols",
                     image->path);
    }
    if (image->kind == IMAGE_OBJECT)
        object_link(image);
    add_sections(image);
    if (!image->regions.count)
        add_segments(image);
    vector_sort(&image->regions, compare_regions);
    drop_overlapping_regions(image);
    return NULL;
}

struct error *image_open_bytes(const struct mapped_file *file, const char *path, const char *name,
                               struct image **out)
{
    CLEANUP(image_closep) struct image *image = memory_zeroed(1, sizeof *image);
    image->path = arena_string(&image->arena, path);
    image->name = arena_string(&image->arena, name);
    image->file = image->stored = file->bytes;
    image->modified = file->modified;
    TRY(load(image));
    *out = TAKE(image);
    return NULL;
}

static struct error *open_mapping(struct mapped_file mapping, const char *path,
                                  struct image **image)
{
    struct error *error = image_open_bytes(&mapping, path, path_name(path), image);
    if (error)
        file_unmap(&mapping);
    else
        (*image)->mapping = mapping;
    return error;
}

struct error *image_open(const char *path, struct image **image)
{
    struct mapped_file mapping;
    TRY(file_map(path, &mapping));
    return open_mapping(mapping, path, image);
}

struct error *image_open_descriptor(int descriptor, const char *path, struct image **image)
{
    struct mapped_file mapping;
    TRY(file_map_descriptor(descriptor, path, &mapping));
    return open_mapping(mapping, path, image);
}

void image_close(struct image *image)
{
    dwarf_end(image->dwarf);
    image_closep(&image->debug_file);
    image_closep(&image->shared_dwarf);
    elf_end(image->elf);
    file_unmap(&image->mapping);
    vector_deinit(&image->regions);
    vector_deinit(&image->relocations);
    warnings_deinit(&image->warnings);
    arena_deinit(&image->arena);
    free(image);
}

static void release_range(struct bytes mapping, uint64_t start, uint64_t end)
{
    struct bytes pages = bytes_slice(mapping, start, end - start);
    madvise((void *)pages.data, pages.size, MADV_DONTNEED);
}

/* All but the section table: libelf writes to that, and what was written would be lost. */
void image_release_pages(const struct image *image)
{
    GElf_Ehdr header;
    size_t count;
    if (gelf_getehdr(image->elf, &header) && elf_getshdrnum(image->elf, &count) == 0) {
        uint64_t table_end = header.e_shoff + count * sizeof(Elf64_Shdr);
        release_range(image->mapping.bytes, 0, header.e_shoff & PAGE_MASK);
        release_range(image->mapping.bytes, roundup(table_end, PAGE_SIZE), UINT64_MAX);
    }
    if (image->debug_file)
        image_release_pages(image->debug_file);
}

bool image_awaits_lto(const struct image *image)
{
    vector_each (region, &image->regions)
        if (region->executable)
            return false;
    for (struct section section = {0}; section_next(image, &section);)
        if (string_starts_with(section.name, ".gnu.lto_"))
            return true;
    return false;
}

bool image_has_rust(const struct image *image)
{
    static const char mark[] = "rustc version";
    struct section section;
    if (!section_named(image, ".comment", &section))
        return false;
    struct bytes comment = section_bytes(&section);
    return comment.size && memmem(comment.data, comment.size, mark, strlen(mark));
}

uint64_t image_thread_block_size(const struct image *image)
{
    GElf_Phdr segment;
    for (size_t i = 0; segment_at(image, i, &segment); i++) {
        /* The block ends at the thread pointer, which is aligned as the segment is. */
        uint64_t padding = -(segment.p_vaddr + segment.p_memsz) & ((segment.p_align ?: 1) - 1);
        if (segment.p_type == PT_TLS)
            return segment.p_memsz + padding;
    }
    return 0;
}

const struct region *image_region_at(const struct image *image, link_addr address)
{
    size_t index = vector_lower_bound(&image->regions, end, address + 1);
    if (index == image->regions.count)
        return NULL;
    const struct region *region = &image->regions.items[index];
    return region->start <= address && address < region->end ? region : NULL;
}

static struct bytes region_bytes_at(const struct region *region, link_addr address)
{
    return bytes_slice(region->bytes, address - region->start, UINT64_MAX);
}

struct bytes image_bytes_at(const struct image *image, link_addr address)
{
    const struct region *region = image_region_at(image, address);
    return region ? region_bytes_at(region, address) : (struct bytes){0};
}

struct bytes image_code_at(const struct image *image, link_addr address)
{
    const struct region *region = image_region_at(image, address);
    return region && region->executable ? region_bytes_at(region, address) : (struct bytes){0};
}

bool image_address_of_offset(const struct image *image, uint64_t offset, link_addr *address)
{
    GElf_Phdr segment;
    for (size_t i = 0; segment_at(image, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            offset - segment.p_offset < segment.p_filesz) {
            *address = segment.p_vaddr + (offset - segment.p_offset);
            return true;
        }
    }
    return false;
}
