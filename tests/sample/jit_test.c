/* The table of generated functions against a plain list, and the two parsers, whole and damaged. */
#include "base/text.h"
#include "sample/jit_dump.h"
#include "sample/jit_map.h"
#include "support/test.h"

#include <elf.h>

static struct bytes bytes_of(const struct text *text)
{
    return (struct bytes){(const uint8_t *)text->chars, text->length};
}

static const char *name_at(const struct jit_table *table, uint64_t address, uint64_t time)
{
    const struct jit_function *function = jit_table_find(table, (struct run_addr){address}, time);
    return function ? function->name : "none";
}

TEST(the_last_function_announced_by_then_wins)
{
    enum { COUNT = 400, SPACE = 1 << 16 };
    struct dice dice = {1};
    CLEANUP(jit_table_deinit) struct jit_table table = {0};
    const struct jit_function *all[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        struct jit_function function = {{dice_below(&dice, SPACE)}, .time = i};
        function.size = dice_below(&dice, UINT64_C(1) << dice_below(&dice, 14));
        all[i] = jit_table_add(&table, &function);
    }
    for (int round = 0; round < 20000; round++) {
        uint64_t address = dice_below(&dice, SPACE), time = dice_below(&dice, COUNT);
        const struct jit_function *expected = NULL;
        for (size_t i = 0; i <= time; i++)
            if (address - all[i]->start.value < all[i]->size)
                expected = all[i];
        assert_ptr_equal(jit_table_find(&table, (struct run_addr){address}, time), expected);
    }
}

static const char untidy_map[] = "\xef\xbb\xbf"
                                 "1000 10 one two\r\n"
                                 "\r\n"
                                 "  0x2000\t0X1F   spaced \n"
                                 "3000 zz bad\n"
                                 "3000 10\n"
                                 "10000000000000000 10 long\n"
                                 "ffffffffffffffff 10 wraps\n"
                                 "1008 4 later";

TEST(a_map_reads_the_same_wherever_it_was_cut)
{
    struct bytes all = {(const uint8_t *)untidy_map, strlen(untidy_map)};
    for (size_t cut = 0; cut <= all.size; cut++) {
        struct jit_map map = {0};
        size_t used = jit_map_read(&map, bytes_slice(all, 0, cut), false);
        jit_map_read(&map, bytes_slice(all, used, SIZE_MAX), true);
        assert_string_equal(name_at(&map.table, 0x100f, 0), "one two");
        assert_string_equal(name_at(&map.table, 0x1008, 0), "later");
        assert_string_equal(name_at(&map.table, 0x201e, 0), "spaced");
        assert_string_equal(name_at(&map.table, 0x201f, 0), "none");
        assert_int_equal(map.first_malformed, 4);
        assert_int_equal(map.malformed_count, 4);
        jit_table_deinit(&map.table);
    }
}

#define PUT(text, type, ...)                                                                       \
    text_add_bytes(text, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void put_load(struct text *out, uint64_t time, char name, uint64_t index)
{
    PUT(out, uint32_t, 0, 62);
    PUT(out, uint64_t, time, 0, 0x1000, 0x1000, 4, index);
    PUT(out, uint8_t, name, 0, 0x90, 0x90, 0x90, 0xc3);
}

/* `a` with one line, moved at time 20, and `b` in its former place from time 30. */
static void put_dump(struct text *out, uint32_t padding, uint64_t line_address)
{
    PUT(out, uint32_t, 0x4a695444, 1, 40, EM_X86_64, padding, 1, 0, 0, 0, 0);
    PUT(out, uint32_t, 2, 50);
    PUT(out, uint64_t, 9, 0x1000, 1, line_address, 7);
    PUT(out, char, 'f', 0);
    put_load(out, 10, 'a', 1);
    PUT(out, uint32_t, 1, 64);
    PUT(out, uint64_t, 20, 0, 0x2000, 0x1000, 0x2000, 4, 1);
    put_load(out, 30, 'b', 2);
}

TEST(a_dump_reads_the_same_wherever_it_was_cut)
{
    CLEANUP(text_deinit) struct text file = {0};
    put_dump(&file, 0, 0x1002);
    for (size_t cut = 0; cut <= file.length; cut++) {
        CLEANUP(jit_dump_deinit) struct jit_dump dump = {.shares_clock = true};
        size_t used = jit_dump_read(&dump, bytes_slice(bytes_of(&file), 0, cut), false);
        jit_dump_read(&dump, bytes_slice(bytes_of(&file), used, SIZE_MAX), true);
        assert_null(dump.fault);
        assert_string_equal(name_at(&dump.table, 0x1003, 9), "none");
        assert_string_equal(name_at(&dump.table, 0x1003, 29), "a");
        assert_string_equal(name_at(&dump.table, 0x1003, 30), "b");
        assert_string_equal(name_at(&dump.table, 0x2000, 19), "none");
        const struct jit_function *moved =
            jit_table_find(&dump.table, (struct run_addr){0x2000}, 20);
        assert_int_equal(moved->code.data[3], 0xc3);
        assert_int_equal(moved->line_count, 1);
        assert_int_equal(moved->lines[0].offset, 2);
        assert_int_equal(moved->lines[0].line, 7);
    }
}

TEST(the_lines_of_v8_are_put_back)
{
    CLEANUP(text_deinit) struct text file = {0};
    put_dump(&file, 0xdeadbeef, 0x1042);
    CLEANUP(jit_dump_deinit) struct jit_dump dump = {.shares_clock = true};
    jit_dump_read(&dump, bytes_of(&file), true);
    assert_int_equal(jit_table_find(&dump.table, (struct run_addr){0x1000}, 10)->lines[0].offset,
                     2);
}

static struct bytes damaged_copy(struct dice *dice, struct bytes whole)
{
    size_t size = 1 + dice_below(dice, whole.size);
    uint8_t *copy = memcpy(memory_get(size), whole.data, size);
    for (uint64_t left = dice_below(dice, 4); left; left--)
        copy[dice_below(dice, size)] = dice_next(dice);
    return (struct bytes){copy, size};
}

TEST(damage_is_read_to_the_end_or_reported)
{
    struct dice dice = {2};
    CLEANUP(text_deinit) struct text file = {0};
    put_dump(&file, 0, 0x1002);
    for (int round = 0; round < 20000; round++) {
        struct bytes bytes = damaged_copy(&dice, bytes_of(&file));
        CLEANUP(jit_dump_deinit) struct jit_dump dump = {.shares_clock = true};
        jit_dump_read(&dump, bytes, true);
        assert_true(dump.fault ? dump.offset < bytes.size : dump.offset == bytes.size);
        free((void *)bytes.data);

        bytes =
            damaged_copy(&dice, (struct bytes){(const uint8_t *)untidy_map, strlen(untidy_map)});
        struct jit_map map = {0};
        assert_int_equal(jit_map_read(&map, bytes, true), bytes.size);
        assert_true(map.table.count + map.malformed_count <= map.line_count);
        jit_table_deinit(&map.table);
        free((void *)bytes.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_function_announced_by_then_wins),
        cmocka_unit_test(a_map_reads_the_same_wherever_it_was_cut),
        cmocka_unit_test(a_dump_reads_the_same_wherever_it_was_cut),
        cmocka_unit_test(the_lines_of_v8_are_put_back),
        cmocka_unit_test(damage_is_read_to_the_end_or_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
