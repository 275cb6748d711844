/*
 * Instructions as text, spelt as GNU objdump spells them.
 *
 * Zydis decodes; its own formatter is not used, because its AT&T output drops the `*` of indirect
 * jumps and the size of memory operands, and renames many mnemonics.
 */
#pragma once

#include "base/address.h"
#include "base/cursor.h"
#include "base/text.h"

enum x86_syntax { X86_ATT, X86_INTEL };

/* Names to print in place of an instruction's numbers. NULL leaves the number. */
struct x86_names {
    const char *target;       /* call puts@plt, for objdump's call 1030 */
    const char *displacement; /* mov counter(%rip),%eax and mov eax,DWORD PTR [rip+counter] */
    const char *immediate;    /* mov $table,%edi and mov edi,OFFSET table */
};

/*
 * Appends the instruction at the start of `code`: prefixes and mnemonic, then one space and the
 * operands if it has any. Returns the length of the part before that space. Bytes that are no known
 * instruction are all printed, as `.byte 0xc4,0xe2`, so pass no more than should be shown.
 */
size_t x86_print(struct bytes code, link_addr address, enum x86_syntax syntax,
                 const struct x86_names *names, struct text *out);

/* Appends `.byte 0x1,0x2`, and returns the length of the directive. */
size_t x86_print_bytes(struct bytes bytes, struct text *out);
