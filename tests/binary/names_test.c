#include "binary/names.h"

#include "support/test.h"

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"

static const char *name_of(const char *symbol, struct text *name)
{
    text_clear(name);
    name_of_symbol(symbol, name);
    return text_string(name);
}

TEST(names_of_each_language)
{
    static const struct {
        const char *symbol, *name;
    } cases[] = {
        {"_ZN3appL5scaleEPKli.isra.0", "app::scale(long const*, int)"},
        {"_ZN3app5totalIiEET_PKS1_.constprop.0.cold", "app::total<int>(int const*)"},
        {"_Z3runISt8functionIFviEEEvT_",
         "run<std::function<void (int)> >(std::function<void (int)>)"},
        {"_ZTISt8functionIFviEE", "typeinfo for std::function<void (int)>"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)"},
        {"_ZL1fv.__uniq.1234567890.llvm.42", "f()"},
        {"_ZN4find5plain17h0123456789abcdefE.llvm.123", "find::plain"},
        {"_ZN50_$LT$find..Point$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE.12",
         "<find::Point as core::fmt::Display>::fmt"},
        {"_RINvCs1a2b3c_4find7genericyEB2_", "find::generic::<u64>"},
        {"_D5chess__T4scanTmZQiFNaNbNiNfmZi", "chess.scan!(ulong).scan(ulong)"},
        {"_D3std3uni7toUpperFNaNfNkMAywZQe", "std.uni.toUpper(scope return immutable(dchar)[])"},
        {"_DThn16_1a1B1fMFZv", "non-virtual thunk to a.B.f()"},
        {"_Dmain", "D main"},
        {"runtime.memmove.abi0", "runtime.memmove"},
        {"memcpy@GLIBC_2.2.5", "memcpy"},
        {"f.part.0.cold", "f"},
        {"f.lto_priv.0.localalias", "f"},
        {"helper.3", "helper"},
        {"work._omp_fn.0.cold", "work._omp_fn.0"},
    };
    static const char *const unchanged[] = {"",
                                            "_Z",
                                            "_Znonsense",
                                            "_Run",
                                            ".cold",
                                            "main.main.func1.2",
                                            "pkg.init.0",
                                            "pkg.Cache.warm",
                                            "main.part",
                                            "puts@plt",
                                            "a.org/m@v1.F"};
    CLEANUP(text_deinit) struct text name = {0};
    array_each (one, cases)
        assert_string_equal(name_of(one->symbol, &name), one->name);
    array_each (symbol, unchanged)
        assert_string_equal(name_of(*symbol, &name), *symbol);
}

TEST(split_parts_name_their_owner)
{
    assert_int_equal(name_owner_length("f.part.0.cold"), 8);
    assert_int_equal(name_owner_length("f.cold.12"), 1);
    assert_int_equal(name_owner_length("_Z1fv.warm"), 5);
    assert_int_equal(name_owner_length("f.part.0"), 0);
    assert_int_equal(name_owner_length("pkg.Cache.warm"), 0);
    assert_true(name_is_legacy_rust("_ZN4find5plain17h0123456789abcdefE.cold"));
    assert_false(name_is_legacy_rust("_ZN4find5plainEv"));
}

TEST(cxx_names_are_those_of_cxxfilt_without_the_return_type)
{
    /* Each line is the symbol, hidden from c++filt by an "=" for its "_", and the name. */
    CLEANUP(freep)
    char *pairs =
        shell_output("nm -Dj --defined-only --without-symbol-versions " LIBRARIES
                     "libstdc++.so.6 | grep '^_Z[^GT]' | sed 's/.*/& &/;s/_/=/' | c++filt -i");
    CLEANUP(text_deinit) struct text name = {0};
    size_t count = 0;
    for (char *rest = pairs, *line; (line = strsep(&rest, "\n")) && *line; count++) {
        char *symbol = strsep(&line, " ");
        symbol[0] = '_';
        if (!string_ends_with(line, name_of(symbol, &name)) || name.length == 0)
            fail_msg("%s is %s, not %s", symbol, line, name.chars);
    }
    assert_true(count > 3000);
}

TEST(nearly_all_of_the_d_library_is_understood)
{
    CLEANUP(freep)
    char *symbols =
        shell_output("nm -Dj --defined-only " LIBRARIES "libphobos2-ldc-shared.so | grep ^_D");
    CLEANUP(text_deinit) struct text name = {0};
    size_t count = 0, failures = 0;
    for (char *rest = symbols, *symbol; (symbol = strsep(&rest, "\n")) && *symbol; count++)
        failures += string_equals(name_of(symbol, &name), symbol);
    assert_true(count > 5000);
    assert_in_range(failures, 0, count / 200);
}

TEST(symbols_that_would_explode_stay_as_they_are)
{
    CLEANUP(text_deinit) struct text symbol = {0};
    CLEANUP(text_deinit) struct text name = {0};

    /* Each parameter is a pair of the one before. */
    text_add(&symbol, "_Z1f1pIiiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
        text_add_format(&symbol, "S_IS%c_S%c_E", *id, *id);
    name_of(text_string(&symbol), &name);
    assert_string_equal(name.chars, symbol.chars);

    /* The same pairs, nested, as the pattern of a pack expansion. */
    text_clear(&symbol);
    text_add(&symbol, "_Z1fDp1pI");
    text_add_repeated(&symbol, "S_I", 36);
    text_add(&symbol, "iiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
        text_add_format(&symbol, "S%c_E", *id);
    name_of(text_string(&symbol), &name);
    assert_string_equal(name.chars, symbol.chars);

    text_clear(&symbol);
    text_add(&symbol, "_D1fFHiiHQeQg");
    text_add_repeated(&symbol, "HQgQi", 60);
    text_add(&symbol, "Zv");
    name_of(text_string(&symbol), &name);
    assert_string_equal(name.chars, symbol.chars);

    for (size_t depth = 4000; depth < 1000000; depth *= 2) {
        text_clear(&symbol);
        text_add(&symbol, "_Z1f");
        text_add_repeated(&symbol, "P", depth);
        text_add(&symbol, "i");
        name_of(text_string(&symbol), &name);
        assert_string_equal(name.chars, symbol.chars);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_of_each_language),
        cmocka_unit_test(split_parts_name_their_owner),
        cmocka_unit_test(cxx_names_are_those_of_cxxfilt_without_the_return_type),
        cmocka_unit_test(nearly_all_of_the_d_library_is_understood),
        cmocka_unit_test(symbols_that_would_explode_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
