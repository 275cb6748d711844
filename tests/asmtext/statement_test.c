#include "asmtext/statement.h"
#include "base/text.h"
#include "support/test.h"

static struct excerpt excerpt_of(const char *string)
{
    return statement_source((struct bytes){(const uint8_t *)string, strlen(string)});
}

/* Each statement is written as the letter of its kind, then [name|operands]. */
static void assert_reads(const char *source, const char *expected)
{
    CLEANUP(text_deinit) struct text read = {0};
    struct excerpt rest = excerpt_of(source);
    for (struct statement statement; statement_take(&rest, &statement);)
        text_add_format(&read, "%c[%.*s|%.*s]", "LDAIP"[statement.kind], (int)statement.name.length,
                        statement.name.chars, (int)statement.operands.length,
                        statement.operands.chars);
    assert_string_equal(text_string(&read), expected);
}

TEST(statements_are_told_apart)
{
    assert_reads("\xef\xbb\xbf.text\r\nf : 1: nop; ret", "D[.text|]L[f|]L[1|]I[nop|]I[ret|]");
    assert_reads("\"a b\": mov %fs:8, %rax", "L[a b|]I[mov|%fs:8, %rax]");
    assert_reads("a = b+1\n.SET c , d", "A[a|b+1]A[c|d]");
}

TEST(comments_end_where_they_should)
{
    assert_reads("nop # a; b\nret // c; d\n/* e\nf: */ hlt", "I[nop|]I[ret|]I[hlt|]");
    assert_reads(".ascii \"#;\\\"/*\" # x\ncmp $';', %al",
                 "D[.ascii|\"#;\\\"/*\"]I[cmp|$';', %al]");
    assert_reads(".ascii \"open\nret /* open", "D[.ascii|\"open]I[ret|]");
}

TEST(preprocessor_lines_start_their_line_and_may_continue)
{
    assert_reads(" # define A \\\r\n b: c\r\nret", "P[define|A \\\r\n b: c]I[ret|]");
    assert_reads("f: # if zero\nnop; # else\n# If not", "L[f|]I[nop|]");
}

TEST(any_text_is_covered_by_its_lines_and_holds_its_statements_in_order)
{
    static const char *const pieces[] = {"a",    " ", "\t",  "\n", "\r", "\\", "\"",
                                         "'",    "#", "#if", "/*", "*/", "//", ";",
                                         ".set", ":", "=",   ",",  "1",  "%"};
    struct dice dice = {3};
    for (int round = 0; round < 20000; round++) {
        CLEANUP(text_deinit) struct text text = {0};
        for (size_t count = 1 + dice_below(&dice, 16); count--;)
            text_add(&text, pieces[dice_below(&dice, ARRAY_LENGTH(pieces))]);
        /* With no NUL after it, so that a sanitizer sees any read beyond the end. */
        CLEANUP(freep)
        char *copy = memcpy(memory_get(text.length), text_string(&text), text.length);
        struct excerpt source = {copy, text.length}, rest = source;

        const char *at = copy;
        for (struct physical_line line; physical_line_take(&rest, &line);) {
            assert_ptr_equal(line.indentation.chars, at);
            at += line.indentation.length + line.content.length + line.ending.length;
        }
        assert_ptr_equal(at, excerpt_end(source));

        at = copy;
        rest = source;
        for (struct statement statement; statement_take(&rest, &statement);) {
            assert_true(statement.text.chars >= at && statement.text.length > 0);
            at = excerpt_end(statement.text);
            assert_true(excerpt_end(statement.operands) <= at && at <= rest.chars);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_are_told_apart),
        cmocka_unit_test(comments_end_where_they_should),
        cmocka_unit_test(preprocessor_lines_start_their_line_and_may_continue),
        cmocka_unit_test(any_text_is_covered_by_its_lines_and_holds_its_statements_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
