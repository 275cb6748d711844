#include "x86/access.h"

#include "x86/zydis.h"

static bool only_names_memory(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               decoded->mnemonic == ZYDIS_MNEMONIC_UD0 || decoded->mnemonic == ZYDIS_MNEMONIC_UD1;
    }
}

/* These also read a few bytes of the area that they fill. */
static bool saves_state(const ZydisDecodedInstruction *decoded)
{
    return decoded->mnemonic == ZYDIS_MNEMONIC_XSAVE ||
           decoded->mnemonic == ZYDIS_MNEMONIC_XSAVE64 ||
           decoded->meta.category == ZYDIS_CATEGORY_XSAVEOPT;
}

static enum branch_kind branch_of(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP || decoded->mnemonic == ZYDIS_MNEMONIC_CALL)
        return is_direct ? BRANCH_NONE : BRANCH_INDIRECT;
    return is_direct && decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN ? BRANCH_CONDITIONAL
                                                                   : BRANCH_NONE;
}

struct access_summary x86_accesses(struct bytes code)
{
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    if (!x86_decode_header(code, &context, &decoded)) {
        struct instruction unknown;
        x86_decode(code, 0, &unknown);
        return (struct access_summary){unknown.length};
    }
    struct access_summary summary = {
        .length = decoded.length,
        .branch = branch_of(&decoded),
        .repeats = decoded.meta.category == ZYDIS_CATEGORY_STRINGOP &&
                   decoded.attributes &
                       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE),
    };
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (summary.branch == BRANCH_CONDITIONAL || only_names_memory(&decoded) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(x86_decoder(), &context, &decoded, operands,
                                                 decoded.operand_count)))
        return summary;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded.operand_count;
         operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !saves_state(&decoded))
            summary.reads++;
        else
            summary.writes++;
    }
    return summary;
}
