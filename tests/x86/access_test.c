#include "base/file.h"
#include "base/text.h"
#include "support/test.h"
#include "x86/access.h"

static const struct {
    const char *text;
    uint8_t reads, writes, branch;
    bool repeats;
} cases[] = {
    {"add %rax,%rbx"},
    {"lea 8(%rax),%rbx"},
    {"nopw 0(%rax,%rax,1)"},
    {"endbr64"},
    {"prefetcht0 (%rax)"},
    {"prefetchw (%rax)"},
    {"clflush (%rax)"},
    {"bt %rax,%rbx"},
    {"syscall"},
    {"jmp ."},
    {"xbegin ."},
    {"mov (%rax),%rbx", 1},
    {"mov %fs:0x28,%rax", 1},
    {"cmovz (%rax),%rbx", 1},
    {"incl (%rax)", 1},
    {"lock add %eax,(%rbx)", 1},
    {"xchg %rax,(%rbx)", 1},
    {"lock cmpxchg %rax,(%rbx)", 1},
    {"xlat", 1},
    {"pop %rax", 1},
    {"popf", 1},
    {"leave", 1},
    {"ret", 1},
    {"rep ret", 1},
    {"xrstor (%rax)", 1},
    {"vpgatherdd %ymm0,(%rax,%ymm1,4),%ymm2", 1},
    {"vmovdqu8 (%rax),%zmm0{%k1}", 1},
    {"mov %rbx,(%rax)", 0, 1},
    {"setz (%rax)", 0, 1},
    {"fstpl (%rax)", 0, 1},
    {"push %rax", 0, 1},
    {"pushf", 0, 1},
    {"call .", 0, 1},
    {"xsave (%rax)", 0, 1},
    {"xsavec (%rax)", 0, 1},
    {"xsaveopt (%rax)", 0, 1},
    {"fxsave (%rax)", 0, 1},
    {"maskmovdqu %xmm0,%xmm1", 0, 1},
    {"vmaskmovps %ymm0,%ymm1,(%rax)", 0, 1},
    {"vmovdqu8 %zmm0,(%rax){%k1}", 0, 1},
    {"vpscatterdd %zmm0,(%rax,%zmm1,4){%k1}", 0, 1},
    {"push (%rax)", 1, 1},
    {"pop (%rax)", 1, 1},
    {"movsq", 1, 1},
    {"jne .", 0, 0, BRANCH_CONDITIONAL},
    {"loop .", 0, 0, BRANCH_CONDITIONAL},
    {"jrcxz .", 0, 0, BRANCH_CONDITIONAL},
    {"jmp *%rax", 0, 0, BRANCH_INDIRECT},
    {"jmp *(%rax)", 1, 0, BRANCH_INDIRECT},
    {"call *(%rax)", 1, 1, BRANCH_INDIRECT},
    {"rep movsb", 1, 1, .repeats = true},
    {"rep stosq", 0, 1, .repeats = true},
    {"repe cmpsb", 2, 0, .repeats = true},
    {"repne scasb", 1, 0, .repeats = true},
};

TEST(classifies_accesses_and_branches)
{
    enter_scratch_folder();
    CLEANUP(text_deinit) struct text source = {0};
    array_each (each, cases)
        text_add_format(&source, "%s\n", each->text);
    write_file("cases.s", source.chars, source.length);
    shell("as cases.s -o cases.o && objcopy -O binary -j .text cases.o code");
    CLEANUP(file_unmap) struct mapped_file file = {0};
    assert_ok(file_map("code", &file));

    size_t offset = 0;
    array_each (each, cases) {
        struct access_summary does = x86_accesses(bytes_slice(file.bytes, offset, SIZE_MAX));
        if (does.reads != each->reads || does.writes != each->writes ||
            does.branch != each->branch || does.repeats != each->repeats)
            fail_msg("%s: %d reads, %d writes, branch %d, repeats %d", each->text, does.reads,
                     does.writes, does.branch, does.repeats);
        offset += does.length;
    }
    assert_int_equal(offset, file.bytes.size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(classifies_accesses_and_branches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
