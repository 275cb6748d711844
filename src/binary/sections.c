#include "binary/sections.h"

#include "base/text.h"

#include <zstd.h>

/* No debug section of a real program comes near either limit; a decompression bomb does. */
static const uint64_t SIZE_LIMIT = UINT64_C(1) << 33;
static const uint64_t RATIO_LIMIT = 1 << 12;

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which libelf 0.188 does not know. */

static bool describe(const struct image *image, Elf_Scn *handle, struct section *section)
{
    size_t names = 0;
    section->handle = handle;
    if (!handle || !gelf_getshdr(handle, &section->header))
        return false;
    elf_getshdrstrndx(image->elf, &names);
    section->name = elf_strptr(image->elf, names, section->header.sh_name) ?: "";
    return true;
}

bool section_next(const struct image *image, struct section *section)
{
    return describe(image, elf_nextscn(image->elf, section->handle), section);
}

bool section_at_index(const struct image *image, size_t index, struct section *section)
{
    return describe(image, elf_getscn(image->elf, index), section);
}

bool section_named(const struct image *image, const char *name, struct section *section)
{
    for (*section = (struct section){0}; section_next(image, section);) {
        bool old_compressed = string_starts_with(section->name, ".zdebug") &&
                              string_equals(section->name + 2, name + 1);
        if (section->header.sh_type != SHT_NOBITS &&
            (old_compressed || string_equals(section->name, name)))
            return true;
    }
    return false;
}

struct bytes section_bytes(const struct section *section)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

static const char *decompress_zstd(struct image *image, struct section *section, uint64_t size)
{
    Elf_Data *data = elf_getdata(section->handle, NULL);
    struct bytes packed = bytes_slice(section_bytes(section), sizeof(Elf64_Chdr), UINT64_MAX);
    void *plain = arena_get(&image->arena, size, 1);
    if (ZSTD_decompress(plain, size, packed.data, packed.size) != size)
        return "its zstd stream is damaged";
    *data = (Elf_Data){plain, ELF_T_BYTE, EV_CURRENT, size, 0, 1};
    section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    section->header.sh_size = size;
    gelf_update_shdr(section->handle, &section->header);
    return NULL;
}

static const char *decompress(struct image *image, struct section *section)
{
    GElf_Chdr header;
    if (!gelf_getchdr(section->handle, &header))
        return elf_errmsg(-1);
    if (header.ch_size > SIZE_LIMIT || header.ch_size / RATIO_LIMIT > section->header.sh_size)
        return "it claims an absurd size";
    if (header.ch_type == COMPRESSED_WITH_ZSTD)
        return decompress_zstd(image, section, header.ch_size);
    if (elf_compress(section->handle, 0, 0) < 0)
        return elf_errmsg(-1);
    gelf_getshdr(section->handle, &section->header);
    return NULL;
}

bool section_decompress(struct image *image, struct section *section)
{
    const char *cause =
        section->header.sh_flags & SHF_COMPRESSED ? decompress(image, section) : NULL;
    if (cause)
        warnings_add(&image->warnings, "%s: cannot decompress %s: %s", image->path, section->name,
                     cause);
    return !cause;
}
