#include "support/test.h"

#include "base/text.h"
#include "sample/kernel_symbols.h"

static struct kernel_symbols table_of(const char *list)
{
    struct kernel_symbols table = {0};
    FILE *file = fmemopen((void *)list, strlen(list), "r");
    kernel_symbols_read(&table, file);
    fclose(file);
    return table;
}

static void assert_site(const struct kernel_symbols *table, uint64_t address, const char *module,
                        const char *symbol, link_addr linked)
{
    struct kernel_site site;
    assert_true(kernel_symbols_find(table, (struct run_addr){address}, &site));
    assert_string_equal(site.module, module);
    assert_string_equal(site.symbol, symbol);
    assert_int_equal(site.address, linked);
}

static bool has_site(const struct kernel_symbols *table, uint64_t address)
{
    return kernel_symbols_find(table, (struct run_addr){address}, &(struct kernel_site){0});
}

TEST(addresses_are_named_and_lose_their_random_offset)
{
    CLEANUP(kernel_symbols_deinit)
    struct kernel_symbols table = table_of("0000000000001000 A per_cpu\n"
                                           "ffffffff9a000000 T _stext\n"
                                           "ffffffff9a000100 T best\n"
                                           "ffffffff9a000100 t alias\n"
                                           "ffffffff9a003000 T _etext\n"
                                           "\nnonsense\nffffffff9a000180\n"
                                           "ffffffffc0002040 t last\t[ext4]\n"
                                           "ffffffffc0001000 t first\t[ext4]\n"
                                           "ffffffffc0009000 t other\t[xfs]");
    assert_site(&table, 0xffffffff9a002fff, "[kernel]", "best", 0xffffffff81002fff);
    assert_site(&table, 0xffffffffc000203f, "[ext4]", "first", 0x103f);
    assert_site(&table, 0xffffffffc0002040, "[ext4]", "last", 0x1040);
    assert_site(&table, 0xffffffffc0009008, "[xfs]", "other", 8);
    const uint64_t unlisted[] = {0, 0x2000, 0xffffffff9a003000, 0xffffffffc0005000, UINT64_MAX};
    array_each (address, unlisted)
        assert_false(has_site(&table, *address));
}

TEST(hidden_addresses_name_nothing)
{
    CLEANUP(kernel_symbols_deinit)
    struct kernel_symbols table = table_of("0000000000000000 T _stext\n0000000000000000 t f\n");
    assert_int_equal(table.symbols.count, 0);
    assert_false(has_site(&table, 0xffffffff81000000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_named_and_lose_their_random_offset),
        cmocka_unit_test(hidden_addresses_name_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
