#include "asmtext/dialect.h"

#include "asmtext/statement.h"
#include "base/file.h"

enum { SNIFFED_INSTRUCTIONS = 2000 };

/* How many statements speak for each language. */
struct votes {
    size_t instructions, gnu, nasm, llvm, objdump, x86, other_machine;
    bool intel;
};

static bool is_x86_register(struct token token)
{
    struct excerpt name = token.text;
    if (token.kind == TOKEN_REGISTER)
        name = excerpt_between(name.chars + 1, excerpt_end(name));
    return excerpt_is_among(name, "rax rbx rcx rdx rsi rdi rbp rsp rip eax ebx ecx edx esi edi ebp "
                                  "esp xmm0 ymm0 zmm0 ");
}

/* Of AArch64, Arm, RISC-V and MIPS. */
static bool is_other_register(struct token token)
{
    return excerpt_is_among(token.text, "x0 x1 x29 x30 w0 w1 w8 r0 r1 lr a0 a1 ra ");
}

static void vote_on_instruction(struct votes *votes, const struct statement *statement)
{
    votes->instructions++;
    votes->nasm += excerpt_is_among(statement->name, "section segment global bits default cglobal "
                                                     "%include %define %macro ");
    votes->objdump += excerpt_starts_with(statement->text, "Disassembly of section");
    votes->llvm += excerpt_is_among(statement->name, "moduleid define declare target ");
    struct excerpt rest = statement->operands;
    for (struct token token; (token = token_take_solid(&rest)).kind;) {
        votes->x86 += is_x86_register(token);
        votes->other_machine += is_other_register(token);
    }
}

static struct votes count_votes(struct excerpt source)
{
    struct votes votes = {0};
    struct statement statement;
    while (votes.instructions < SNIFFED_INSTRUCTIONS && statement_take(&source, &statement)) {
        if (statement.kind == STATEMENT_INSTRUCTION)
            vote_on_instruction(&votes, &statement);
        else if (!votes.x86 && statement_is(&statement, ".intel_syntax .att_syntax "))
            votes.intel = statement_is(&statement, ".intel_syntax ");
        else if (statement_is(&statement, ".text .section .globl .global .type .file .p2align "))
            votes.gnu++;
    }
    return votes;
}

bool dialect_is_nasm(struct excerpt source)
{
    struct votes votes = count_votes(source);
    return votes.nasm > votes.gnu;
}

static struct error *refuse_by_extension(const char *path)
{
    static const struct {
        const char *extensions, *language, *command;
    } languages[] = {
        {".c .h .i ", "C", "gcc -O2 -g -c"}, {".cc .cpp .cxx .hpp .hh ", "C++", "g++ -O2 -g -c"},
        {".rs ", "Rust", "rustc -O -g"},     {".d ", "D", "ldc2 -O2 -g -c"},
        {".go ", "Go", "go build"},
    };
    const char *dot = strrchr(path_name(path), '.') ?: "";
    array_each (entry, languages)
        if (excerpt_is_among((struct excerpt){dot, strlen(dot)}, entry->extensions))
            return error_new("%s is %s source, not assembly; compile it with `%s %s` and name the "
                             "result",
                             path, entry->language, entry->command, path);
    return NULL;
}

struct error *dialect_require_x86(struct excerpt source, const char *path, bool *intel)
{
    TRY(refuse_by_extension(path));
    struct votes votes = count_votes(source);
    if (votes.llvm > votes.gnu && votes.llvm > votes.nasm)
        return error_new("%s is LLVM IR, not assembly; compile it with `clang -O2 -c %s` and name "
                         "the object",
                         path, path);
    if (votes.objdump)
        return error_new("%s is the output of objdump; name the binary itself", path);
    if (votes.nasm > votes.gnu && votes.x86)
        return error_new("%s is NASM source, which is not read; assemble it with `nasm -f elf64 -g "
                         "%s` and name the object",
                         path, path);
    if (votes.gnu && votes.other_machine > votes.x86)
        return error_new("%s is assembly for another architecture; compile for x86-64, as with "
                         "`clang --target=x86_64-linux-gnu -S`",
                         path);
    if (!votes.gnu && !votes.x86)
        return error_new("%s is text, but not x86 assembly; name a binary, or the output of `gcc "
                         "-S` or `rustc --emit asm`",
                         path);
    *intel = votes.intel;
    return NULL;
}
