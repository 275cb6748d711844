#include "binary/identify.h"

#include <byteswap.h>
#include <elf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

enum file_kind identify(struct bytes file)
{
    static const struct {
        const char *magic;
        enum file_kind kind;
    } magics[] = {
        {ELFMAG, FILE_ELF},
        {"!<arch>\n", FILE_ARCHIVE},
        {"!<thin>\n", FILE_ARCHIVE},
        {"BC\xc0\xde", FILE_BITCODE},
        {"\xde\xc0\x17\x0b", FILE_BITCODE},
        {"\xcf\xfa\xed\xfe", FILE_MACH_O},
        {"\xce\xfa\xed\xfe", FILE_MACH_O},
        {"\xca\xfe\xba\xbe", FILE_MACH_O},
        {"#!", FILE_SCRIPT},
    };
    enum { SNIFFED_BYTES = 4096 };
    if (!file.size)
        return FILE_EMPTY;
    array_each (entry, magics)
        if (bytes_start_with(file, entry->magic))
            return entry->kind;

    struct bytes start = bytes_slice(file, 0, SNIFFED_BYTES);
    if (!memchr(start.data, '\0', start.size))
        return FILE_TEXT;
    if (bytes_start_with(file, "MZ") || bytes_start_with(file, "\x64\x86"))
        return FILE_PE;
    if (!file.data[0] && bytes_start_with(bytes_slice(file, 1, 3), "asm"))
        return FILE_WEBASSEMBLY;
    return FILE_OTHER;
}

static const char *describe(enum file_kind kind)
{
    switch (kind) {
    case FILE_ARCHIVE:
        return "is an archive";
    case FILE_BITCODE:
        return "is LLVM bitcode, which holds no machine code until it is linked";
    case FILE_MACH_O:
        return "is a Mach-O file, for macOS";
    case FILE_PE:
        return "is a PE or COFF file, for Windows";
    case FILE_WEBASSEMBLY:
        return "is WebAssembly";
    case FILE_SCRIPT:
        return "is a script";
    case FILE_TEXT:
        return "is text";
    case FILE_EMPTY:
        return "is empty";
    default:
        return "is not an ELF file";
    }
}

struct error *identify_require_elf(struct bytes file, const char *path)
{
    static const char remedy[] = "name an executable, library or object for x86-64 Linux";
    enum file_kind kind = identify(file);
    if (kind != FILE_ELF)
        return error_new("%s %s; %s", path, describe(kind), remedy);

    Elf64_Ehdr header;
    if (file.size < sizeof header)
        return error_new("%s is cut short within its ELF header; copy or build it again", path);
    memcpy(&header, file.data, sizeof header);

    bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    int machine = big_endian ? bswap_16(header.e_machine) : header.e_machine;
    if (machine == EM_386 || (machine == EM_X86_64 && header.e_ident[EI_CLASS] == ELFCLASS32))
        return error_new("%s is 32-bit code; %s", path, remedy);
    if (machine != EM_X86_64 || big_endian)
        return error_new("%s is code for another architecture (%s); %s", path,
                         dwelf_elf_e_machine_string(machine) ?: "unknown", remedy);
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN && header.e_type != ET_REL)
        return error_new("%s is %s; %s", path,
                         header.e_type == ET_CORE ? "a core dump" : "an unknown type of ELF file",
                         remedy);
    return NULL;
}
