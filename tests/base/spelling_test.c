#include "support/test.h"

#include "base/spelling.h"

#include <sys/param.h>

/* The definition, in exponential time. */
static size_t slow_distance(const char *a, const char *b)
{
    if (!*a || !*b)
        return *a ? 1 + slow_distance(a + 1, b) : *b ? 1 + slow_distance(a, b + 1) : 0;
    size_t ways[] = {slow_distance(a + 1, b + 1) + (*a != *b), slow_distance(a + 1, b) + 1,
                     slow_distance(a, b + 1) + 1,
                     a[0] == b[1] && a[1] == b[0] ? slow_distance(a + 2, b + 2) + 1 : SIZE_MAX};
    size_t least = SIZE_MAX;
    array_each (way, ways)
        least = MIN(least, *way);
    return least;
}

TEST(distance_agrees_with_its_definition)
{
    struct dice dice = {1};
    for (int round = 0; round < 3000; round++) {
        char words[2][7] = {0};
        array_each (word, words)
            for (size_t left = dice_below(&dice, sizeof *word); left > 0; left--)
                (*word)[left - 1] = "abc"[dice_below(&dice, 3)];
        size_t limit = dice_below(&dice, 6), expected = slow_distance(words[0], words[1]);
        assert_int_equal(spelling_distance(words[0], words[1], limit), MIN(expected, limit + 1));
    }
}

static const char *guess_for(const char *typed)
{
    static const char *const known[] = {"record", "report", "export", "asm"};
    struct spelling_guess guess = {.typed = typed};
    array_each (word, known)
        spelling_consider(&guess, *word);
    return guess.best;
}

TEST(the_nearest_word_is_guessed_if_it_is_near)
{
    assert_string_equal(guess_for("reprot"), "report");
    assert_string_equal(guess_for("RECORD"), "record");
    assert_string_equal(guess_for("ams"), "asm");
    assert_null(guess_for("top"));
    assert_null(guess_for(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distance_agrees_with_its_definition),
        cmocka_unit_test(the_nearest_word_is_guessed_if_it_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
