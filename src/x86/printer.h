/*
 * One instruction on its way to text. Private to print.c and the print_*.c files, each of which
 * writes one part of the line:
 *
 *     lock      addl       $0x1,(%rax)
 *     prefixes  mnemonic   operands
 */
#pragma once

#include "x86/print.h"
#include "x86/zydis.h"

struct printer {
    const uint8_t *code;
    link_addr address;
    ZydisDecodedInstruction instruction;

    /* The first `count` are those that objdump shows, in Intel order. */
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    unsigned count;

    const char *predicate; /* The immediate, if the mnemonic spells it: the `lt` of cmpltps. */
    bool waits;            /* An fwait is printed as part of this x87 instruction. */
    bool att;
    struct x86_names names;
    struct text *out;
};

/* Turns the operands as Zydis decoded them into those that objdump shows. */
void printer_choose_operands(struct printer *printer);

/* The name that a comparison or carry-less multiplication has for its immediate, or NULL. */
const char *printer_find_predicate(const struct printer *printer);

/* Whether no register tells the length of the vector in memory, as in vcvtpd2ps (%rax),%xmm0. */
bool printer_hides_vector_length(const struct printer *printer);

/* The segment that is written before a memory operand, if any. */
ZydisRegister printer_segment(const struct printer *printer, const ZydisDecodedOperand *memory);

/* Each prefix is followed by a space, and the first operand comes after one. */
void printer_add_prefixes(const struct printer *printer);
void printer_add_mnemonic(const struct printer *printer);
void printer_add_operands(const struct printer *printer);

static inline bool printer_has(const struct printer *printer, ZydisInstructionAttributes any)
{
    return printer->instruction.attributes & any;
}

/* The first operand shown that is in memory, or NULL. */
static inline const ZydisDecodedOperand *printer_memory(const struct printer *printer)
{
    for (unsigned i = 0; i < printer->count; i++) {
        if (printer->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &printer->operands[i];
    }
    return NULL;
}

static inline bool printer_is_string_operation(const struct printer *printer)
{
    ZydisInstructionCategory category = printer->instruction.meta.category;
    return category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_IOSTRINGOP;
}

/* The forms of mov that have an address in place of a ModRM byte. */
static inline bool printer_has_bare_address(const struct printer *printer)
{
    return printer->instruction.raw.disp.size && !printer_has(printer, ZYDIS_ATTRIB_HAS_MODRM);
}

static inline bool printer_broadcasts(const struct printer *printer)
{
    return printer->instruction.avx.broadcast.mode && !printer->instruction.avx.broadcast.is_static;
}

static inline bool operand_is_register(const ZydisDecodedOperand *operand, ZydisRegister first,
                                       ZydisRegister last)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value >= first &&
           operand->reg.value <= last;
}
