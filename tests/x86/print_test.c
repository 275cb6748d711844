/*
 * The printer is held against known spellings, against objdump, and against the assembler. The
 * spellings are those of binutils 2.40; another release may differ in a few.
 */
#include "support/test.h"

#include "x86/print.h"
#include "x86/zydis.h"

#include <ctype.h>
#include <stdio.h>

static const enum x86_syntax syntaxes[] = {X86_ATT, X86_INTEL};

struct code {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH + 1];
    size_t size;
};

static struct bytes code_bytes(const struct code *code)
{
    return (struct bytes){code->bytes, code->size};
}

/* Reads pairs of digits, each followed by a space or by the end. */
static struct code parse_code(const char *hex)
{
    struct code code = {0};
    for (char *end; isxdigit(*hex) && code.size < sizeof code.bytes; hex = end + (*end == ' '))
        code.bytes[code.size++] = strtoul(hex, &end, 16);
    return code;
}

static const char *print(struct bytes code, link_addr address, enum x86_syntax syntax,
                         const struct x86_names *names, struct text *text)
{
    text_clear(text);
    x86_print(code, address, syntax, names, text);
    return text_string(text);
}

struct known {
    const char *hex, *att, *intel;
};

static void assert_prints(const struct known *known, const struct x86_names *names)
{
    CLEANUP(text_deinit) struct text text = {0};
    struct code code = parse_code(known->hex);
    assert_string_equal(print(code_bytes(&code), 0x1000, X86_ATT, names, &text), known->att);
    assert_string_equal(print(code_bytes(&code), 0x1000, X86_INTEL, names, &text), known->intel);
}

TEST(spells_known_instructions)
{
    static const struct known cases[] = {
        {"66 66 2e 0f 1f 84 00 00 00 00 00", "data16 cs nopw 0x0(%rax,%rax,1)",
         "data16 cs nop WORD PTR [rax+rax*1+0x0]"},
        {"66 90", "xchg %ax,%ax", "xchg ax,ax"},
        {"48 90", "rex.W nop", "rex.W nop"},
        {"40 88 c0", "rex mov %al,%al", "rex mov al,al"},
        {"f3 c3", "repz ret", "repz ret"},
        {"f2 ff e0", "bnd jmp *%rax", "bnd jmp rax"},
        {"3e ff e0", "notrack jmp *%rax", "notrack jmp rax"},
        {"f3 48 ab", "rep stos %rax,%es:(%rdi)", "rep stos QWORD PTR es:[rdi],rax"},
        {"f3 a6", "repz cmpsb %es:(%rdi),%ds:(%rsi)",
         "repz cmps BYTE PTR ds:[rsi],BYTE PTR es:[rdi]"},
        {"f2 f0 01 00", "xacquire lock add %eax,(%rax)", "xacquire lock add DWORD PTR [rax],eax"},
        {"d3 20", "shll %cl,(%rax)", "shl DWORD PTR [rax],cl"},
        {"6a 80", "push $0xffffffffffffff80", "push 0xffffffffffffff80"},
        {"83 c0 ff", "add $0xffffffff,%eax", "add eax,0xffffffff"},
        {"48 b8 00 00 00 00 01 00 00 00", "movabs $0x100000000,%rax", "movabs rax,0x100000000"},
        {"0f b6 00", "movzbl (%rax),%eax", "movzx eax,BYTE PTR [rax]"},
        {"48 63 c0", "movslq %eax,%rax", "movsxd rax,eax"},
        {"48 98", "cltq", "cdqe"},
        {"0f 9f c0", "setg %al", "setg al"},
        {"c8 01 00 02", "enter $0x1,$0x2", "enter 0x1,0x2"},
        {"8b 05 f0 ff ff ff", "mov -0x10(%rip),%eax", "mov eax,DWORD PTR [rip+0xfffffffffffffff0]"},
        {"64 48 8b 04 25 28 00 00 00", "mov %fs:0x28,%rax", "mov rax,QWORD PTR fs:0x28"},
        {"8b 04 20", "mov (%rax,%riz,1),%eax", "mov eax,DWORD PTR [rax+riz*1]"},
        {"67 41 8b 04 45 10 00 00 00", "mov 0x10(,%eax,2),%eax", "mov eax,DWORD PTR [eax*2+0x10]"},
        {"de e9", "fsubrp %st,%st(1)", "fsubp st(1),st"},
        {"df 28", "fildll (%rax)", "fild QWORD PTR [rax]"},
        {"db 28", "fldt (%rax)", "fld TBYTE PTR [rax]"},
        {"9b df e0", "fstsw %ax", "fstsw ax"},
        {"f2 48 0f 2a 00", "cvtsi2sdq (%rax),%xmm0", "cvtsi2sd xmm0,QWORD PTR [rax]"},
        {"0f c2 c1 01", "cmpltps %xmm1,%xmm0", "cmpltps xmm0,xmm1"},
        {"0f c2 c1 08", "cmpps $0x8,%xmm1,%xmm0", "cmpps xmm0,xmm1,0x8"},
        {"66 0f 3a 44 c1 11", "pclmulhqhqdq %xmm1,%xmm0", "pclmulhqhqdq xmm0,xmm1"},
        {"66 0f 38 14 c1", "blendvps %xmm0,%xmm1,%xmm0", "blendvps xmm0,xmm1,xmm0"},
        {"c5 fd 5a 08", "vcvtpd2psy (%rax),%xmm1", "vcvtpd2ps xmm1,YMMWORD PTR [rax]"},
        {"c5 fd e6 00", "vcvttpd2dqy (%rax),%xmm0", "vcvttpd2dq xmm0,YMMWORD PTR [rax]"},
        {"c4 e3 f9 6b c2 30", "vfmaddsd %xmm2,%xmm3,%xmm0,%xmm0", "vfmaddsd xmm0,xmm0,xmm3,xmm2"},
        {"8f e8 78 cc c1 01", "vpcomleb %xmm1,%xmm0,%xmm0", "vpcomleb xmm0,xmm0,xmm1"},
        {"c4 e2 79 50 c1", "{vex} vpdpbusd %xmm1,%xmm0,%xmm0", "{vex} vpdpbusd xmm0,xmm0,xmm1"},
        {"62 f1 7c 08 58 c1", "{evex} vaddps %xmm1,%xmm0,%xmm0", "{evex} vaddps xmm0,xmm0,xmm1"},
        {"62 f1 7c d9 58 00", "vaddps (%rax){1to16},%zmm0,%zmm0{%k1}{z}",
         "vaddps zmm0{k1}{z},zmm0,DWORD BCST [rax]"},
        {"62 f1 fd 18 5a 00", "vcvtpd2ps (%rax){1to2},%xmm0",
         "vcvtpd2ps xmm0,QWORD BCST [rax]{1to2}"},
        {"62 f1 7c 18 58 c1", "vaddps {rn-sae},%zmm1,%zmm0,%zmm0", "vaddps zmm0,zmm0,zmm1{rn-sae}"},
        {"62 f1 76 18 2a c0", "vcvtsi2ss %eax,{rn-sae},%xmm1,%xmm0",
         "vcvtsi2ss xmm0,xmm1,eax{rn-sae}"},
        {"62 f2 7d 49 90 04 08", "vpgatherdd (%rax,%zmm1,1),%zmm0{%k1}",
         "vpgatherdd zmm0{k1},DWORD PTR [rax+zmm1*1]"},
        {"62 f3 7d 48 1e c1 04", "vpcmpnequd %zmm1,%zmm0,%k0", "vpcmpnequd k0,zmm0,zmm1"},
        {"e8 2b 00 00 00", "call 1030", "call 1030"},
        {"3e 74 fd", "je,pt 1000", "ds je 1000"},
        {"66 66 48 e8 00 00 00 00", "data16 data16 rex.W call 1008",
         "data16 data16 rex.W call 1008"},
        {"9b df e0 c3", "fwait", "fwait"},
        {"c3 c3", "ret", "ret"},
        {"c4 e2", ".byte 0xc4,0xe2", ".byte 0xc4,0xe2"},
        {"06", ".byte 0x6", ".byte 0x6"},
        {"", ".byte", ".byte"},
    };
    array_each (known, cases) {
        assert_prints(known, NULL);
        assert_prints(known, &(struct x86_names){0});
    }
}

TEST(puts_names_in_place_of_numbers)
{
    static const struct x86_names names = {"puts@plt", "counter", "table"};
    static const struct known cases[] = {
        {"e8 2b 00 00 00", "call puts@plt", "call puts@plt"},
        {"8b 05 f0 ff ff ff", "mov counter(%rip),%eax", "mov eax,DWORD PTR [rip+counter]"},
        {"ff 24 c5 00 20 40 00", "jmp *counter(,%rax,8)", "jmp QWORD PTR [rax*8+counter]"},
        {"64 8b 04 25 fc ff ff ff", "mov %fs:counter,%eax", "mov eax,DWORD PTR fs:counter"},
        {"8b 04 25 00 20 40 00", "mov counter,%eax", "mov eax,DWORD PTR ds:counter"},
        {"a1 00 20 40 00 00 00 00 00", "movabs counter,%eax", "movabs eax,ds:counter"},
        {"bf 00 20 40 00", "mov $table,%edi", "mov edi,OFFSET table"},
        {"48 c7 40 f8 00 20 40 00", "movq $table,counter(%rax)",
         "mov QWORD PTR [rax+counter],OFFSET table"},
        {"d1 20", "shll (%rax)", "shl DWORD PTR [rax],1"},
    };
    array_each (known, cases)
        assert_prints(known, &names);
}

TEST(appends_and_measures_the_mnemonic)
{
    CLEANUP(text_deinit) struct text text = {0};
    struct code locked = parse_code("f0 ff 00"), bare = parse_code("f3 c3");
    assert_int_equal(x86_print(code_bytes(&locked), 0, X86_ATT, NULL, &text), strlen("lock incl"));
    assert_int_equal(x86_print(code_bytes(&bare), 0, X86_ATT, NULL, &text), strlen("repz ret"));
    assert_int_equal(x86_print_bytes(code_bytes(&bare), &text), strlen(".byte"));
    assert_string_equal(text_string(&text), "lock incl (%rax)repz ret.byte 0xf3,0xc3");
}

/* One instruction of objdump's output. */
struct line {
    link_addr address;
    struct code code;
    const char *text;
};

struct listing {
    char *output;
    VECTOR(struct line) lines;
};

static void listing_deinit(struct listing *listing)
{
    free(listing->output);
    vector_deinit(&listing->lines);
}

/* Drops repeated spaces, and the symbol or comment at the end. */
static const char *tidy(char *text)
{
    char *end = text;
    for (const char *at = text; *at && *at != '<' && *at != '#'; at++) {
        if (*at != ' ' || (end > text && end[-1] != ' '))
            *end++ = *at;
    }
    end[end > text && end[-1] == ' ' ? -1 : 0] = '\0';
    return text;
}

static struct listing disassemble(const char *arguments, enum x86_syntax syntax)
{
    struct listing listing = {
        shell_output("objdump -w -z -M %s %s", syntax == X86_ATT ? "att" : "intel", arguments)};
    char *rest = NULL;
    for (char *row = strtok_r(listing.output, "\n", &rest); row;
         row = strtok_r(NULL, "\n", &rest)) {
        char *hex = strchr(row, '\t'), *text = hex ? strchr(hex + 1, '\t') : NULL;
        if (text)
            vector_push(&listing.lines,
                        {strtoull(row, NULL, 16), parse_code(hex + 1), tidy(text + 1)});
    }
    return listing;
}

struct tally {
    size_t compared, different;
};

static void compare(const struct line *line, enum x86_syntax syntax, struct tally *tally)
{
    enum { MOST_REPORTED = 5 };
    CLEANUP(text_deinit) struct text text = {0};
    const char *ours = print(code_bytes(&line->code), line->address, syntax, NULL, &text);
    tally->compared++;
    if (!string_equals(ours, line->text) && tally->different++ < MOST_REPORTED)
        print_message("objdump has '%s' for our '%s'\n", line->text, ours);
}

#define LIBC "-d \"$(gcc -print-file-name=libc.so.6)\""

TEST(agrees_with_objdump_on_libc)
{
    array_each (syntax, syntaxes) {
        CLEANUP(listing_deinit) struct listing listing = disassemble(LIBC, *syntax);
        struct tally tally = {0};
        vector_each (line, &listing.lines)
            compare(line, *syntax, &tally);
        assert_true(tally.compared > 100000);
        assert_int_equal(tally.different, 0);
    }
}

static void put(struct code *code, uint8_t byte)
{
    code->bytes[code->size++] = byte;
}

static void put_legacy_escape(struct code *code, struct dice *dice)
{
    static const uint8_t selectors[] = {0x66, 0xf2, 0xf3}, maps[] = {0x38, 0x3a};
    if (dice_below(dice, 2))
        put(code, selectors[dice_below(dice, sizeof selectors)]);
    if (dice_below(dice, 2))
        put(code, 0x40 | dice_below(dice, 16));
    unsigned escapes = dice_below(dice, 3);
    if (escapes > 0)
        put(code, 0x0f);
    if (escapes > 1)
        put(code, maps[dice_below(dice, sizeof maps)]);
}

static void put_vector_escape(struct code *code, struct dice *dice)
{
    enum { XOP = 0x8f, VEX = 0xc4, EVEX = 0x62, NO_THIRD_REGISTER = 0x78, ALWAYS_SET = 4 };
    static const struct {
        uint8_t escape, map;
    } maps[] = {{VEX, 1},  {VEX, 2},  {VEX, 3},  {XOP, 8},  {XOP, 9}, {XOP, 10},
                {EVEX, 1}, {EVEX, 2}, {EVEX, 3}, {EVEX, 5}, {EVEX, 6}};
    __auto_type chosen = maps[dice_below(dice, ARRAY_LENGTH(maps))];
    bool evex = chosen.escape == EVEX;
    put(code, chosen.escape);
    put(code, (dice_next(dice) & (evex ? 0xf0 : 0xe0)) | chosen.map);
    uint8_t fields = dice_next(dice);
    put(code, fields | (dice_below(dice, 2) ? NO_THIRD_REGISTER : 0) | (evex ? ALWAYS_SET : 0));
}

/* Uniform bytes would seldom reach past the one-byte opcodes, so the first few are chosen. */
static struct code random_code(struct dice *dice)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
    struct code code = {0};
    while (code.size < 4 && dice_below(dice, 4) == 0)
        put(&code, prefixes[dice_below(dice, sizeof prefixes)]);
    (dice_below(dice, 4) ? put_vector_escape : put_legacy_escape)(&code, dice);
    while (code.size < sizeof code.bytes)
        put(&code, dice_next(dice));
    return code;
}

static struct code random_instruction(struct dice *dice)
{
    for (;;) {
        struct code code = random_code(dice);
        ZydisDecodedInstruction instruction;
        if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(x86_decoder(), NULL, code.bytes, code.size,
                                                       &instruction))) {
            code.size = instruction.length;
            return code;
        }
    }
}

/*
 * About 4% cannot be compared, because objdump rejects them or ends them elsewhere: it makes a line
 * of a REX prefix that another prefix follows, for one. Under 0.2% of the rest differ, mostly by a
 * prefix that the processor ignores and objdump applies, such as 0x66 beside REX.W on bsr.
 */
TEST(agrees_with_objdump_on_random_instructions)
{
    enum { COUNT = 30000, SLOT = 32 };
    CLEANUP(text_deinit) struct text source = {0};
    CLEANUP(freep) size_t *sizes = memory_zeroed(COUNT, sizeof *sizes);
    struct dice dice = {1};
    for (size_t i = 0; i < COUNT; i++) {
        struct code code = random_instruction(&dice);
        sizes[i] = code.size;
        /* A label makes objdump start afresh, wherever the last instruction seemed to end. */
        text_add_format(&source, ".balign %d\nslot%zu: ", SLOT, i);
        x86_print_bytes(code_bytes(&code), &source);
        text_add_char(&source, '\n');
    }
    write_file("random.s", source.chars, source.length);
    shell("as random.s -o random.o");

    array_each (syntax, syntaxes) {
        CLEANUP(listing_deinit) struct listing listing = disassemble("-d random.o", *syntax);
        struct tally tally = {0};
        vector_each (line, &listing.lines) {
            if (line->address % SLOT == 0 && line->code.size == sizes[line->address / SLOT] &&
                !strstr(line->text, "(bad)"))
                compare(line, *syntax, &tally);
        }
        print_message("%zu of %zu differ\n", tally.different, tally.compared);
        assert_in_range(tally.compared, COUNT * 95 / 100, COUNT);
        assert_in_range(tally.different, 0, tally.compared / 500);
    }
}

/* The assembler drops idle prefixes and zero displacements, and reads a target as decimal. */
static bool survives_assembly(const struct line *line)
{
    ZydisDecodedInstruction instruction;
    assert_true(ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(x86_decoder(), NULL, line->code.bytes,
                                                           line->code.size, &instruction)));
    return instruction.mnemonic != ZYDIS_MNEMONIC_NOP && !instruction.raw.imm[0].is_relative &&
           !(instruction.raw.disp.size && !instruction.raw.disp.value) &&
           !strstr(line->text, "data16");
}

TEST(output_assembles_to_the_same_instructions)
{
    enum { STRIDE = 7 };
    CLEANUP(listing_deinit) struct listing libc = disassemble(LIBC, X86_ATT);
    array_each (syntax, syntaxes) {
        CLEANUP(vector_deinit) string_vector expected = {0};
        CLEANUP(text_deinit) struct text source = {0};
        text_add(&source, *syntax == X86_INTEL ? ".intel_syntax noprefix\n" : "");
        for (size_t i = 0; i < libc.lines.count; i += STRIDE) {
            const struct line *line = &libc.lines.items[i];
            if (survives_assembly(line)) {
                x86_print(code_bytes(&line->code), 0, *syntax, NULL, &source);
                text_add_char(&source, '\n');
                vector_push(&expected, line->text);
            }
        }
        write_file("sample.s", source.chars, source.length);
        shell("as sample.s -o sample.o");

        /* An instruction may have several encodings, so objdump's readings are compared. */
        CLEANUP(listing_deinit) struct listing again = disassemble("-d sample.o", X86_ATT);
        assert_true(expected.count > 10000);
        assert_int_equal(again.lines.count, expected.count);
        for (size_t i = 0; i < again.lines.count && i < expected.count; i++)
            assert_string_equal(again.lines.items[i].text, expected.items[i]);
    }
}

TEST(any_bytes_give_a_well_formed_line)
{
    CLEANUP(text_deinit) struct text text = {0};
    struct dice dice = {2};
    for (int round = 0; round < 200000; round++) {
        struct code code = random_code(&dice);
        /* A block of the exact size lets AddressSanitizer see a read past the end. */
        size_t size = 1 + dice_below(&dice, code.size);
        CLEANUP(freep) uint8_t *bytes = memcpy(memory_get(size), code.bytes, size);
        text_clear(&text);
        size_t length = x86_print((struct bytes){bytes, size}, dice_next(&dice),
                                  syntaxes[round % 2], NULL, &text);
        const char *line = text_string(&text);
        assert_int_equal(strlen(line), text.length);
        assert_in_range(length, 1, text.length);
        assert_true(length == text.length || (line[length] == ' ' && line[length + 1]));
    }
}

int main(void)
{
    enter_scratch_folder();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spells_known_instructions),
        cmocka_unit_test(puts_names_in_place_of_numbers),
        cmocka_unit_test(appends_and_measures_the_mnemonic),
        cmocka_unit_test(agrees_with_objdump_on_libc),
        cmocka_unit_test(agrees_with_objdump_on_random_instructions),
        cmocka_unit_test(output_assembles_to_the_same_instructions),
        cmocka_unit_test(any_bytes_give_a_well_formed_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
