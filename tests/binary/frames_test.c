/* Rows are held against readelf, and expressions against what they should compute. */
#include "base/text.h"
#include "binary/expression.h"
#include "support/modules.h"

#include <dwarf.h>
#include <inttypes.h>

static void add_as_readelf(const struct rule *rule, bool is_cfa, struct text *out)
{
    if (is_cfa && rule->kind == RULE_VALUE)
        text_add_format(out, "%s%+" PRId64, register_name(rule->base), rule->offset);
    else if (rule->kind == RULE_LOAD && rule->base == BASE_CFA)
        text_add_format(out, "c%+" PRId64, rule->offset);
    else
        text_add(out, rule->kind <= RULE_SAME || rule->base == BASE_CFA ? "u" : "exp");
}

static int column_named(const char *name)
{
    for (int reg = 0; reg < RIP; reg++)
        if (string_equals(name, register_name(reg)))
            return reg;
    return RIP;
}

static void assert_row(const struct row *row, const id_vector *columns, char *cells)
{
    CLEANUP(text_deinit) struct text ours = {0};
    assert_non_null(row);
    for (size_t i = 0; i <= columns->count; i++) {
        const char *theirs = strtok_r(NULL, " ", &cells);
        if (theirs[0] == 'r' && i) /* In another register, which readelf spells in two words. */
            return;
        text_clear(&ours);
        add_as_readelf(i ? &row->registers[columns->items[i - 1]] : &row->cfa, !i, &ours);
        if (!strstr(theirs, "exp") && theirs[0] != 'v')
            assert_string_equal(text_string(&ours), theirs);
    }
}

TEST(rows_are_those_of_readelf)
{
    CLEANUP(freep) char *path = library_path("libc.so.6");
    CLEANUP(module_closep) struct module *module = open_module(path);
    CLEANUP(freep) char *dump = shell_output("readelf -wN -wF %s", path);
    CLEANUP(vector_deinit) id_vector columns = {0};
    size_t fdes = 0, rows = 0;
    const struct fde *fde = NULL;
    for (char *rest = dump, *line, *cells; (line = strsep(&rest, "\n"));) {
        const char *range = strstr(line, "pc="), *first = strtok_r(line, " ", &cells);
        if (range) {
            fdes++;
            fde = frames_covering(module_frames(module), strtoull(range + 3, NULL, 16));
            assert_int_equal(fde->end, strtoull(strstr(range, "..") + 2, NULL, 16));
        } else if (!first) {
            fde = NULL;
        } else if (string_equals(first, "LOC")) {
            strtok_r(NULL, " ", &cells);
            columns.count = 0;
            for (const char *name; (name = strtok_r(NULL, " ", &cells));)
                vector_push(&columns, column_named(name));
        } else if (fde && strtoull(first, NULL, 16) < fde->end && ++rows) {
            assert_row(frames_row(module_frames(module), strtoull(first, NULL, 16)), &columns,
                       cells);
        }
    }
    assert_int_equal(frames_all(module_frames(module))->count, fdes);
    assert_true(rows > 10000);
}

/* Memory in which each word holds three times its address. */
static bool read_tripled(void *context, uint64_t address, uint64_t *value)
{
    (void)context;
    *value = 3 * address;
    return true;
}

static enum outcome apply(const struct rule *rule, uint64_t rip, uint64_t *value)
{
    struct registers registers = {{[RSP] = 1000, [R9] = 5, [RIP] = rip},
                                  REGISTER_BIT(RSP) | REGISTER_BIT(R9) | REGISTER_BIT(RIP)};
    return rule_apply(rule, RSP, &(struct machine){&registers, .read = read_tripled}, value);
}

TEST(computes_the_expressions_of_real_code)
{
    static const struct {
        const char *escape;
        enum rule_kind kind;
        enum outcome outcome;
        uint64_t rip, cfa;
    } cases[] = {
        /* [rsp + 8 + r9 * 8] + 8, as in OpenSSL */
        {"10, 0x77,8, 0x79,0, 0x38, 0x1e, 0x22, 0x06, 0x23,8", RULE_LOAD, OUTCOME_KNOWN, 0, 3152},
        /* rsp + 8 + ((rip & 15) >= 11) * 8, as in a PLT */
        {"11, 0x77,8, 0x80,0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22", RULE_EXPRESSION,
         OUTCOME_KNOWN, 0x16, 1008},
        {"11, 0x77,8, 0x80,0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22", RULE_EXPRESSION,
         OUTCOME_KNOWN, 0x1b, 1016},
        /* rsp, plus 4 unless rip is not 0 */
        {"9, 0x77,0, 0x80,0, 0x28,2,0, 0x23,4", RULE_EXPRESSION, OUTCOME_KNOWN, 0, 1004},
        {"9, 0x77,0, 0x80,0, 0x28,2,0, 0x23,4", RULE_EXPRESSION, OUTCOME_KNOWN, 1, 1000},
        /* 1 2 3 rot gives 3 1 2; then minus, minus */
        {"6, 0x31, 0x32, 0x33, 0x17, 0x1c, 0x1c", RULE_EXPRESSION, OUTCOME_KNOWN, 0, 4},
        {"2, 0x73,0", RULE_VALUE, OUTCOME_NO_REGISTER},
        {"3, 0x31, 0x30, 0x1b", RULE_EXPRESSION, OUTCOME_NO_RULE}, /* 1 / 0 */
        {"3, 0x2f,0xfd,0xff", RULE_EXPRESSION, OUTCOME_NO_RULE},   /* An endless loop. */
    };
    CLEANUP(text_deinit) struct text source = {0};
    text_add(&source, ".globl f\nf: .cfi_startproc\n");
    array_each (known, cases)
        text_add_format(&source, ".cfi_escape 0x0f, %s\nret\n", known->escape);
    text_add(&source, ".cfi_endproc\n");
    CLEANUP(module_closep) struct module *module = assemble(text_string(&source));
    link_addr address = function_named(module, "f")->entry;
    array_each (known, cases) {
        const struct rule *rule = &frames_row(module_frames(module), address++)->cfa;
        uint64_t cfa = 0;
        assert_int_equal(rule->kind, known->kind);
        assert_int_equal(apply(rule, known->rip, &cfa), known->outcome);
        if (known->outcome == OUTCOME_KNOWN)
            assert_int_equal(cfa, known->cfa);
    }
}

/* Two DW_OP_not at the end change nothing, but keep an expression from being folded. */
TEST(folding_keeps_the_value)
{
    static const uint8_t atoms[] = {DW_OP_breg7, DW_OP_breg9, DW_OP_consts,      DW_OP_lit3,
                                    DW_OP_plus,  DW_OP_minus, DW_OP_plus_uconst, DW_OP_mul,
                                    DW_OP_shl,   DW_OP_deref};
    CLEANUP(interner_deinit) struct interner storage = {0};
    struct dice dice = {1};
    size_t folded = 0;
    for (int round = 0; round < 100000; round++) {
        Dwarf_Op operations[9];
        size_t count = 1 + dice_below(&dice, ARRAY_LENGTH(operations) - 2);
        for (size_t i = 0; i < count; i++)
            operations[i] = (Dwarf_Op){atoms[dice_below(&dice, sizeof atoms)],
                                       dice_below(&dice, 2) * (dice_below(&dice, 40) - 20)};
        struct rule rule = expression_to_rule(operations, count, false, &storage);
        if (rule.kind == RULE_EXPRESSION)
            continue;
        operations[count] = operations[count + 1] = (Dwarf_Op){DW_OP_not};
        struct rule whole = expression_to_rule(operations, count + 2, false, &storage);
        uint64_t value, expected;
        assert_int_equal(whole.kind, RULE_EXPRESSION);
        assert_int_equal(apply(&rule, 0, &value), apply(&whole, 0, &expected));
        assert_int_equal(value, expected);
        folded++;
    }
    assert_true(folded > 1000);
}

TEST(reads_debug_frame_from_a_debug_file)
{
    shell("echo 'int f(void); int main(void) { return f() + 1; } int f(void) { return 1; }' |"
          "gcc -xc -g -gz -fno-asynchronous-unwind-tables - -o only && "
          "objcopy --only-keep-debug only only.debug && objcopy -S --add-gnu-debuglink=only.debug "
          "only");
    CLEANUP(module_closep) struct module *module = open_module("only");
    const struct row *row =
        frames_row(module_frames(module), function_named(module, "main")->entry + 1);
    assert_int_equal(row->cfa.offset, 16);
    assert_int_equal(row->registers[RBP].offset, -16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_those_of_readelf),
        cmocka_unit_test(computes_the_expressions_of_real_code),
        cmocka_unit_test(folding_keeps_the_value),
        cmocka_unit_test(reads_debug_frame_from_a_debug_file),
    };
    enter_scratch_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
