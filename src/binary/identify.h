/* Telling what a file is from its first bytes, so that a refusal can say so. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum file_kind {
    FILE_ELF,
    FILE_ARCHIVE,
    FILE_BITCODE,
    FILE_MACH_O,
    FILE_PE,
    FILE_WEBASSEMBLY,
    FILE_SCRIPT,
    FILE_TEXT,
    FILE_EMPTY,
    FILE_OTHER,
};

enum file_kind identify(struct bytes file);

/* Fails unless the file has the header of an executable, library or object for x86-64. */
struct error *identify_require_elf(struct bytes file, const char *path);
