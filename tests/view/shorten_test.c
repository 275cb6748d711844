#include "support/test.h"

#include "view/display.h"
#include "view/shorten.h"

#define PUSH "std::vector<std::pair<int, long>>::push_back(std::pair<int, long> const&)"
#define FORMAT "<alloc::vec::Vec<T, A> as core::fmt::Debug>::fmt"

TEST(the_least_telling_part_goes_first)
{
    static const struct {
        const char *name, *shortened;
    } cases[] = {
        {PUSH, PUSH},
        {PUSH, "std::vector<std::pair<…>>::push_back(std::pair<…> const&)"},
        {PUSH, "std::vector<…>::push_back(…)"},
        {PUSH, "…vector<…>::push_back(…)"},
        {PUSH, "…push_back(…)"},
        {PUSH, "push_back(…)"},
        {PUSH, "push_b…"},
        {FORMAT, "<alloc::vec::Vec<…> as core::fmt::Debug>::fmt"},
        {FORMAT, "<Vec<…> as Debug>::fmt"},
        {FORMAT, "…fmt"},
        {"Key<long>::operator<(Key<long> const&) const", "Key<…>::operator<(…) const"},
        {"std::operator<< <char, traits>(ostream&, char)", "std::operator<< <…>(…)"},
        {"Box<Big>::operator>>=(int, int)", "Box<…>::operator>>=(…)"},
        {"less<Key<a>>::operator()(Key, Key)", "less<…>::operator()(…)"},
        {"pointer<Thing>::operator->()", "pointer<…>::operator->()"},
        {"cooperator<long>::run()", "cooperator<…>::run()"},
        {"call<fn(u8) -> u32, u64>::once", "call<…>::once"},
        {"pick<(1<2), long>(int, int)", "pick<…>(…)"},
        {"main::{lambda(int, int)#1}::operator()(int, int)", "…{lambda(…)#1}::operator()(…)"},
        {"net/http.(*Server).Serve", "…Serve"},
        {"chess.scan!(ulong).scan(ulong)", "chess.scan!(…).scan(…)"},
        {"名前::関数<型型型>", "名前::関数<…>"},
    };
    array_each (one, cases) {
        CLEANUP(text_deinit) struct text out = {0};
        shorten_name(&out, one->name, display_width(one->shortened), "…");
        assert_string_equal(text_string(&out), one->shortened);
    }
}

TEST(any_name_fits_any_column)
{
    static const char *const pieces[] = {"<",  ">",  "(",    ")",        "[",    "]",    "{",  "}",
                                         "::", "->", "name", "operator", "\033", "\xff", "名", "."};
    struct dice dice = {1};
    for (int round = 0; round < 20000; round++) {
        CLEANUP(text_deinit) struct text name = {0};
        CLEANUP(text_deinit) struct text out = {0};
        for (size_t left = dice_below(&dice, 30); left > 0; left--)
            text_add(&name, pieces[dice_below(&dice, ARRAY_LENGTH(pieces))]);
        size_t columns = dice_below(&dice, 50);
        size_t width = shorten_name(&out, text_string(&name), columns, round % 2 ? "…" : "..");
        assert_true(width <= columns);
        assert_int_equal(width, display_width(text_string(&out)));
        assert_null(strpbrk(text_string(&out), "\033\xff"));
    }
}

TEST(nesting_has_no_limit)
{
    CLEANUP(text_deinit) struct text name = {0};
    CLEANUP(text_deinit) struct text out = {0};
    text_add_repeated(&name, "a<", 100000);
    text_add_repeated(&name, ">", 100000);
    text_add(&name, "::run");
    shorten_name(&out, text_string(&name), 12, "…");
    assert_string_equal(text_string(&out), "a<a<…>>::run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_telling_part_goes_first),
        cmocka_unit_test(any_name_fits_any_column),
        cmocka_unit_test(nesting_has_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
