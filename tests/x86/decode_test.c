#include "support/modules.h"
#include "x86/effects.h"

#include <stdio.h>
#include <string.h>

#define CODE(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

TEST(agrees_with_objdump_on_lengths_and_addresses)
{
    CLEANUP(freep) char *path = library_path("libm.so.6");
    CLEANUP(module_closep) struct module *module = open_module(path);
    CLEANUP(freep)
    char *dump = shell_output("objdump -dw -j .text %s | grep -P '^ +\\w+:\\t'", path);
    size_t targets = 0, displacements = 0;
    for (char *rest = dump, *line; (line = strsep(&rest, "\n")) && *line;) {
        link_addr address = strtoull(strsep(&line, "\t"), NULL, 16);
        const char *hex = strsep(&line, "\t"), *comment = strstr(line, "# ");
        struct instruction instruction;
        assert_true(
            x86_decode(image_code_at(module_image(module), address), address, &instruction));
        if (strncmp(hex, "9b ", 3) == 0) /* objdump joins fwait to what follows. */
            continue;
        assert_int_equal(instruction.length, ((strstr(hex, "  ") ?: strchr(hex, 0)) - hex + 1) / 3);
        assert_int_equal(instruction.displacement.relative, comment != NULL);
        assert_int_equal(instruction_has_target(&instruction), !comment && strchr(line, '<'));
        if (comment && ++displacements)
            assert_int_equal(instruction.displacement.value, strtoull(comment + 2, NULL, 16));
        else if (instruction_has_target(&instruction) && ++targets)
            assert_int_equal(instruction.immediate.value, strtoull(strchr(line, ' '), NULL, 16));
    }
    assert_true(targets > 1000 && displacements > 1000);
}

TEST(measures_vector_instructions_that_it_does_not_know)
{
    struct instruction instruction;
    /* {vex} vpmadd52luq 0x100(%rax,%rbx,8),%ymm1,%ymm2, of AVX-IFMA; then ret. */
    x86_decode(CODE("\xc4\xe2\xf5\xb4\x94\xd8\x00\x01\x00\x00\xc3"), 0, &instruction);
    assert_int_equal(instruction.length, 10);
    assert_false(x86_decode(CODE("\xc4\xe2\xf5\xb4\x94"), 0, &instruction));
    assert_int_equal(instruction.length, 1);
    assert_false(x86_decode(CODE(""), 0, &instruction));
    assert_int_equal(instruction.length, 0);
}

TEST(tells_what_is_overwritten)
{
    const struct {
        struct bytes code;
        enum operation operation;
        register_set written;
        bool writes_memory;
    } cases[] = {
        {CODE("\x53"), OPERATION_PUSH, REGISTER_BIT(RSP), false},
        {CODE("\x5c"), OPERATION_POP, REGISTER_BIT(RSP), false},
        {CODE("\xc9"), OPERATION_LEAVE, REGISTER_BIT(RSP) | REGISTER_BIT(RBP), false},
        {CODE("\xb7\x01"), OPERATION_MOVE, REGISTER_BIT(RBX), false}, /* mov $1,%bh */
        {CODE("\x48\x89\x1c\x24"), OPERATION_MOVE, 0, true},          /* mov %rbx,(%rsp) */
        {CODE("\x48\x0f\x44\xd8"), OPERATION_MOVE_IF, REGISTER_BIT(RBX), false},
        {CODE("\x48\xf7\xe3"), OPERATION_OTHER, REGISTER_BIT(RAX) | REGISTER_BIT(RDX), false},
        {CODE("\x0f\xa2"), OPERATION_OTHER, 0xf, false}, /* cpuid */
        {CODE("\xf3\x48\xab"), OPERATION_OTHER, REGISTER_BIT(RDI) | REGISTER_BIT(RCX), true},
        {CODE("\xa6"), OPERATION_OTHER, REGISTER_BIT(RDI) | REGISTER_BIT(RSI), false}, /* cmpsb */
        {CODE("\xae"), OPERATION_OTHER, REGISTER_BIT(RDI), false},                     /* scasb */
        {CODE("\x0f\x05"), OPERATION_SYSTEM_CALL,
         REGISTER_BIT(RAX) | REGISTER_BIT(RCX) | REGISTER_BIT(R11), false},
        {CODE("\xff\xd0"), OPERATION_OTHER, 0, false}, /* call *%rax */
    };
    array_each (known, cases) {
        struct effects effects;
        assert_true(x86_effects(known->code, 0, &effects));
        assert_int_equal(effects.operation, known->operation);
        assert_int_equal(effects.written, known->written);
        assert_int_equal(effects.writes_memory, known->writes_memory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_objdump_on_lengths_and_addresses),
        cmocka_unit_test(measures_vector_instructions_that_it_does_not_know),
        cmocka_unit_test(tells_what_is_overwritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
