#include "support/test.h"

#include "cli/commands.h"

static const struct command_option *const options =
    OPTIONS({"output", 'o', "FILE", "", .fallback = "default.data"}, {"include", 'I', "DIR", ""},
            {"rate", 'F', "HZ", "", .fallback = "999", .minimum = 1, .maximum = 1000},
            {"duration", 0, "SECONDS", "", .maximum = 60, .fractional = true},
            {"by", 0, "KEY", "", .choices = LIST("function", "line", "module")},
            {"callers", 0, "FUNCTION", ""}, {"callees", 0, "FUNCTION", ""}, {"all", 'a', NULL, ""});

static const struct command reader = {.name = "read",
                                      .usage = LIST("FILE"),
                                      .options = options,
                                      .min_operands = 1,
                                      .max_operands = 2};
static const struct command runner = {
    .name = "run", .options = options, .max_operands = ANY_NUMBER, .runs_program = true};

#define WORDS(...) ((char *[]){"name", __VA_ARGS__, NULL})

static struct error *parse(struct arguments *arguments, const struct command *command, char **words)
{
    int count = 0;
    while (words[count])
        count++;
    return arguments_parse(arguments, command, count, words);
}

TEST(options_stand_anywhere_up_to_the_dashes)
{
    CLEANUP(arguments_deinit) struct arguments given;
    assert_ok(parse(&given, &reader,
                    WORDS("-aIone", "file", "--by=LINE", "-I", "two", "-F5", "--rate", "7",
                          "--duration", "0.5", "--", "-o")));
    assert_int_equal(given.operand_count, 2);
    assert_string_equal(given.operands[0], "file");
    assert_string_equal(given.operands[1], "-o");
    assert_null(given.operands[2]);
    assert_true(arguments_flag(&given, "all"));
    assert_int_equal(arguments_choice(&given, "by"), 1);
    assert_string_equal(arguments_string(&given, "by"), "line");
    assert_int_equal(arguments_number(&given, "rate"), 7);
    assert_true(arguments_real(&given, "duration") == 0.5);
    assert_int_equal(arguments_strings(&given, "include")->count, 2);
    assert_string_equal(arguments_strings(&given, "include")->items[0], "one");
    assert_ok(arguments_exclusive(&given, LIST("all", "callers")));
    assert_fails(arguments_exclusive(&given, LIST("all", "callers", "by")), "--all and --by");
}

TEST(absent_options_have_their_fallbacks)
{
    CLEANUP(arguments_deinit) struct arguments given;
    assert_ok(parse(&given, &reader, WORDS("-")));
    assert_false(arguments_flag(&given, "output"));
    assert_string_equal(arguments_string(&given, "output"), "default.data");
    assert_int_equal(arguments_number(&given, "rate"), 999);
    assert_int_equal(arguments_choice(&given, "by"), -1);
    assert_null(arguments_string(&given, "callers"));
}

TEST(a_program_keeps_its_own_options)
{
    CLEANUP(arguments_deinit) struct arguments given;
    assert_ok(parse(&given, &runner, WORDS("-o", "out", "./program", "--", "-a", "--help")));
    assert_int_equal(given.operand_count, 4);
    assert_string_equal(given.operands[1], "--");
    assert_false(arguments_flag(&given, "all") || arguments_flag(&given, "help"));
}

TEST(each_mistake_is_named)
{
    const struct {
        char **words;
        const char *message;
    } cases[] = {
        {WORDS("-a"), "'asmscope read FILE'"},
        {WORDS("a", "b", "c"), "did not expect 'c'"},
        {WORDS("-o"), "--output needs a value (FILE)"},
        {WORDS("-ao"), "--output needs a value (FILE)"},
        {WORDS("--all=yes"), "--all takes no value"},
        {WORDS("-za"), "no option -z"},
        {WORDS("--json"), "no option --json"},
        {WORDS("--ouptut=x"), "did you mean --output?"},
        {WORDS("--call", "f"), "--callers or --callees"},
        {WORDS("--by", "file"), "choose function, line or module"},
        {WORDS("-F", "0"), "whole number from 1 to 1000"},
        {WORDS("-F", "1.5"), "cannot be '1.5'"},
        {WORDS("-F", ""), "cannot be ''"},
        {WORDS("-F", "99999999999999999999"), "from 1 to 1000"},
        {WORDS("--duration", "nan"), "a number from 0 to 60"},
    };
    array_each (one, cases) {
        CLEANUP(arguments_deinit) struct arguments given;
        assert_fails(parse(&given, &reader, one->words), one->message);
    }
}

static void assert_sound_options(const struct command *command)
{
    CLEANUP(vector_deinit) option_vector all = {0};
    command_list_options(command, &all);
    vector_each (option, &all) {
        assert_non_null((*option)->help);
        for (const struct command_option **other = all.items; other < option; other++) {
            assert_string_not_equal((*option)->name, (*other)->name);
            assert_true(!(*option)->letter || (*option)->letter != (*other)->letter);
        }
        if ((*option)->fallback) {
            CLEANUP(freep) char *word = string_format("--%s", (*option)->name);
            CLEANUP(arguments_deinit) struct arguments given;
            assert_ok(parse(&given, command, WORDS("--help", word, (char *)(*option)->fallback)));
        }
    }
}

TEST(every_real_command_is_described_soundly)
{
    commands_each (entry) {
        if (!entry->command)
            continue;
        assert_true(entry->command->summary && entry->command->usage && entry->command->run);
        assert_true(entry->command->min_operands <= entry->command->max_operands);
        assert_sound_options(entry->command);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_stand_anywhere_up_to_the_dashes),
        cmocka_unit_test(absent_options_have_their_fallbacks),
        cmocka_unit_test(a_program_keeps_its_own_options),
        cmocka_unit_test(each_mistake_is_named),
        cmocka_unit_test(every_real_command_is_described_soundly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
