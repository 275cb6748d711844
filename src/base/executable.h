/*
 * What an exec of a path would run: an ELF file, perhaps as the interpreter of a script. `count`
 * and its runtime both ask, and the runtime needs its lock to do so.
 */
#pragma once

#include <elf.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The kernel's own limits. */
enum { SCRIPT_DEPTH_LIMIT = 5, SCRIPT_LINE_SIZE = 256, SEGMENT_LIMIT = 73 };

struct elf_file {
    int descriptor;
    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENT_LIMIT];
};

struct executable {
    struct elf_file program;
    struct elf_file loader; /* Its descriptor is -1 if the program is static. */
    /* What goes before a script's path in the arguments, last word first. */
    const char *words[2 * SCRIPT_DEPTH_LIMIT];
    size_t word_count;
    char lines[SCRIPT_DEPTH_LIMIT][SCRIPT_LINE_SIZE + 1];
    const char *obstacle; /* Why it cannot be counted, though the kernel may run it. Or NULL. */
};

/* False if the runtime cannot run it. Close it in either case. */
bool executable_open(struct executable *executable, const char *path);
void executable_close(struct executable *executable);
