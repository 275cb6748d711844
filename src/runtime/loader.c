#include "runtime/loader.h"

#include "base/vector.h"
#include "runtime/journal.h"
#include "runtime/kernel.h"
#include "runtime/switch.h"
#include "runtime/system_calls.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>

/* For a movable program, which lies among the libraries with no room after it. */
#define FREE_HEAP_ADDRESS UINT64_C(0x560000000000)

struct mapped {
    uint64_t bias, end, segment_table;
};

static uint64_t page_floor(uint64_t address)
{
    return address & -(uint64_t)PAGE_BYTES;
}

static long must(long result, const char *path)
{
    if (kernel_failed(result))
        journal_fail(0, 0, "cannot map %s: %s", path, strerror((int)-result));
    return result;
}

static void map_segment(const struct elf_file *file, const Elf64_Phdr *segment, uint64_t bias,
                        const char *path)
{
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t address = bias + segment->p_vaddr, start = page_floor(address);
    uint64_t filled = address + segment->p_filesz, end = page_ceiling(address + segment->p_memsz);
    if (segment->p_filesz) {
        must(KERNEL(mmap, start, filled - start, protection, MAP_PRIVATE | MAP_FIXED,
                    file->descriptor, page_floor(segment->p_offset)),
             path);
        start = page_ceiling(filled);
        static const uint8_t zeros[PAGE_BYTES];
        if (segment->p_memsz > segment->p_filesz)
            switch_copy(pointer_to(filled), zeros, start - filled);
    }
    if (start < end)
        must(KERNEL(mmap, start, end - start, protection, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS,
                    -1),
             path);
}

static struct mapped map_file(const struct elf_file *file, const char *path)
{
    const Elf64_Phdr *first = file->segments, *last = first + file->header.e_phnum;
    uint64_t low = UINT64_MAX, high = 0, alignment = PAGE_BYTES;
    for (const Elf64_Phdr *segment = first; segment < last; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        low = MIN(low, page_floor(segment->p_vaddr));
        high = MAX(high, page_ceiling(segment->p_vaddr + segment->p_memsz));
        alignment = powerof2(segment->p_align) ? MAX(alignment, segment->p_align) : alignment;
    }
    bool is_fixed = file->header.e_type == ET_EXEC;
    uint64_t size = high - low + (is_fixed ? 0 : alignment - PAGE_BYTES);
    uint64_t room = must(
        KERNEL(mmap, is_fixed ? low : 0, size, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_fixed ? MAP_FIXED_NOREPLACE : 0),
               -1),
        path);
    KERNEL(munmap, room, size); /* What lies between segments is unmapped in a native run too. */

    struct mapped mapped = {is_fixed ? 0 : roundup(room, alignment) - low};
    mapped.end = mapped.bias + high;
    for (const Elf64_Phdr *segment = first; segment < last; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        map_segment(file, segment, mapped.bias, path);
        if (file->header.e_phoff - segment->p_offset < segment->p_filesz)
            mapped.segment_table =
                mapped.bias + segment->p_vaddr + file->header.e_phoff - segment->p_offset;
    }
    return mapped;
}

static void allow_code_on_stack(const struct elf_file *program, uint64_t stack)
{
    for (size_t i = 0; i < program->header.e_phnum; i++)
        if (program->segments[i].p_type == PT_GNU_STACK && program->segments[i].p_flags & PF_X)
            KERNEL(mprotect, page_floor(stack), PAGE_BYTES,
                   PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
}

typedef VECTOR(uint64_t) word_vector;

/* Lays out the strings below `top`, and adds the count and the two lists. Gives their bounds. */
static void add_strings(const struct executable *executable, const struct launch *launch,
                        word_vector *words, struct prctl_mm_map *bounds)
{
    CLEANUP(vector_deinit) string_vector strings = {0};
    char **argument = launch->arguments;
    for (size_t i = executable->word_count; i > 0; i--)
        vector_push(&strings, executable->words[i - 1]);
    if (executable->word_count || argument == launch->variables) {
        vector_push(&strings, executable->word_count ? launch->path : "");
        argument += argument < launch->variables;
    }
    size_t count = strings.count + (launch->variables - argument), size = 0;
    for (; *argument; argument++)
        vector_push(&strings, *argument);
    vector_each (string, &strings)
        size += strlen(*string) + 1;

    char *at = pointer_to(bounds->arg_start = launch->stack_top - size);
    vector_push(words, count);
    for (size_t i = 0; i <= strings.count; i++) {
        if (i == count) {
            vector_push(words, 0);
            bounds->arg_end = bounds->env_start = (uintptr_t)at;
        }
        vector_push(words, i < strings.count ? (uintptr_t)at : 0);
        at = i < strings.count ? stpcpy(at, strings.items[i]) + 1 : at;
    }
    bounds->env_end = (uintptr_t)at;
}

static void add_auxiliary(const struct executable *executable, const struct launch *launch,
                          struct mapped program, struct mapped loader, word_vector *words)
{
    const Elf64_Ehdr *header = &executable->program.header;
    const Elf64_auxv_t own[] = {
        {AT_PHDR, {program.segment_table}},           {AT_PHNUM, {header->e_phnum}},
        {AT_ENTRY, {program.bias + header->e_entry}}, {AT_BASE, {loader.bias}},
        {AT_EXECFN, {(uintptr_t)launch->path}},
    };
    const Elf64_auxv_t *entry = launch->auxiliary;
    do {
        uint64_t value = entry->a_un.a_val;
        array_each (replacement, own)
            value = replacement->a_type == entry->a_type ? replacement->a_un.a_val : value;
        vector_push(words, entry->a_type);
        vector_push(words, value);
    } while (entry++->a_type != AT_NULL);
}

/* For ps and /proc/self/{cmdline,environ,auxv}. A kernel may refuse, and nothing depends on it. */
static void show_to_kernel(struct prctl_mm_map bounds, const char *path)
{
    const char *slash = strrchr(path, '/');
    KERNEL(prctl, PR_SET_NAME, slash ? slash + 1 : path);
    bounds.start_brk = bounds.brk = bounds.start_data = bounds.end_data = KERNEL(brk, 0);
    bounds.start_code = (uintptr_t)loader_load;
    bounds.end_code = bounds.start_code + 1;
    bounds.exe_fd = UINT32_MAX;
    KERNEL(prctl, PR_SET_MM, PR_SET_MM_MAP, &bounds, sizeof bounds);
}

struct start loader_load(const struct executable *executable, const struct launch *launch)
{
    CLEANUP(freep) char *link = string_format("/proc/self/fd/%d", executable->program.descriptor);
    CLEANUP(freep) char *real = realpath(link, NULL);
    identity_set(real ?: launch->path);

    bool has_loader = executable->loader.descriptor >= 0;
    struct mapped program = map_file(&executable->program, launch->path);
    struct mapped loader =
        has_loader ? map_file(&executable->loader, "the program's loader") : (struct mapped){0};
    heap_start_at(program.bias ? FREE_HEAP_ADDRESS : program.end);

    CLEANUP(vector_deinit) word_vector words = {0};
    struct prctl_mm_map bounds = {0};
    add_strings(executable, launch, &words, &bounds);
    size_t first_auxiliary = words.count;
    add_auxiliary(executable, launch, program, loader, &words);
    uint64_t rsp = (bounds.arg_start - words.count * sizeof rsp) & -UINT64_C(16);
    memcpy(pointer_to(rsp), words.items, words.count * sizeof rsp);
    allow_code_on_stack(&executable->program, launch->stack_top);

    bounds.start_stack = rsp;
    bounds.auxv = pointer_to(rsp + first_auxiliary * sizeof rsp);
    bounds.auxv_size = (words.count - first_auxiliary) * sizeof rsp;
    show_to_kernel(bounds, launch->path);
    return (struct start){has_loader ? loader.bias + executable->loader.header.e_entry
                                     : program.bias + executable->program.header.e_entry,
                          rsp};
}
