/*
 * runtime MODE: a JIT compiler in miniature. It runs the same generated code twice at one address,
 * as `first` and then, for three times as long, as `second`. MODE says how it announces them.
 */
#define _GNU_SOURCE
#include "burn.h"

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Most samples fall where rbp is not the function's own: in `leaf`, a prologue or an epilogue. */
extern const char outer[], middle[], leaf[], past_leaf[];
__asm__(".section .rodata\n"
        "outer:  push %rbp; mov %rsp,%rbp; sub $16,%rsp\n"
        "1:      call middle; dec %edi; jnz 1b\n"
        "        leave; ret\n"
        "middle: imul %rax,%rax; push %rbp; mov %rsp,%rbp; push %rax; push %rax\n"
        "        call leaf\n"
        "        mov %rbp,%rsp; pop %rbp; imul %rax,%rax; ret\n"
        "leaf:   push %rbx; imul %rax,%rax; imul %rax,%rax; pop %rbx; ret\n"
        "past_leaf: .previous");

static const char *mode;
static FILE *file;

static void put(const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, file);
}

#define PUT(type, ...) put((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void begin_record(uint32_t kind, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    PUT(uint32_t, kind, 16 + size);
    PUT(uint64_t, now.tv_sec * UINT64_C(1000000000) + now.tv_nsec);
}

static void announce(const char *name, const char *code, size_t size)
{
    static uint64_t index;
    uint64_t start = (uintptr_t)code;
    if (strcmp(mode, "dump") != 0) {
        fprintf(file, "%lx %zx %s%s", start, size, name,
                strcmp(mode, "untidy") == 0 ? "\r\n\r\nnonsense\r\n" : "\n");
        return;
    }
    begin_record(2, 32 + sizeof "toy.src");
    PUT(uint64_t, start, 1, start);
    PUT(uint32_t, 42, 0);
    put("toy.src", sizeof "toy.src");
    begin_record(0, 40 + strlen(name) + 1 + size);
    PUT(uint32_t, getpid(), getpid());
    PUT(uint64_t, start, start, size, index++);
    put(name, strlen(name) + 1);
    put(code, size);
}

static void open_file(void)
{
    char path[64];
    sprintf(path, strcmp(mode, "dump") == 0 ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    puts(path);
    file = fopen(path, "w+");
    if (strcmp(mode, "dump") == 0) {
        PUT(uint32_t, 0x4a695444, 1, 40, EM_X86_64, 0, getpid());
        PUT(uint64_t, 0, 0);
        mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
    } else if (strcmp(mode, "late") != 0) {
        setlinebuf(file);
    }
}

FRAME static void run(const char *code, const char *name, long milliseconds)
{
    announce(name, code, middle - outer);
    announce("middle", code + (middle - outer), leaf - middle);
    announce("leaf", code + (leaf - outer), past_leaf - leaf);
    for (long end = used_milliseconds() + milliseconds; used_milliseconds() < end;)
        ((void (*)(int))code)(100000);
}

int main(int count, char **words)
{
    mode = words[1];
    open_file();
    char *code = mmap(NULL, past_leaf - outer, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, outer, past_leaf - outer);
    if (strcmp(mode, "foreign") == 0 && fchown(fileno(file), 12345, -1) != 0)
        return 1;
    run(code, "first", 100);
    usleep(300000); /* A map has no dates, so the recorder must have time to catch up. */
    run(code, "second", 300);
    usleep(300000); /* And to read the code. */
}
