#include "code/sources.h"

#include "base/text.h"
#include "support/test.h"

static void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

static void attach(struct listing *listing, const struct place *places, size_t count, time_t built)
{
    for (size_t i = 0; i < count; i++)
        vector_push(&listing->lines, {.place = &places[i]});
    CLEANUP(source_reader_destroyp) struct source_reader *reader = source_reader_create();
    source_reader_attach(reader, listing, built);
}

TEST(lines_read_alike_however_the_file_was_saved)
{
    static const char *const texts[] = {"one\n\nthree\n", "\xef\xbb\xbfone\r\n\r\nthree",
                                        "one\r\rthree\r"};
    const struct place caller = {.file = "a.c", .line = 1};
    const struct place places[] = {{"g", "a.c", &caller, 3}, {.file = "a.c", .line = 4}, {0}};
    array_each (text, texts) {
        write_text("a.c", *text);
        CLEANUP(listing_deinit) struct listing listing = {0};
        attach(&listing, places, ARRAY_LENGTH(places), 0);
        assert_string_equal(listing_source_text(&listing, &caller), "one");
        assert_string_equal(listing_source_text(&listing, &places[0]), "three");
        assert_int_equal(listing.sources.items[0].line_count, 2);
        assert_true(listing.sources.items[0].newer);
    }
}

TEST(only_regular_text_files_are_read)
{
    shell("mkfifo fifo; mkdir folder; printf 'a\\0b' >binary; echo a >huge; truncate -s 1G huge");
    const struct place places[] = {{.file = "fifo", .line = 1},
                                   {.file = "folder", .line = 1},
                                   {.file = "binary", .line = 1},
                                   {.file = "huge", .line = 1},
                                   {.file = "missing", .line = 1}};
    CLEANUP(listing_deinit) struct listing listing = {0};
    attach(&listing, places, ARRAY_LENGTH(places), 0);
    assert_int_equal(listing.sources.count, 0);
}

TEST(a_long_line_is_cut_between_characters)
{
    CLEANUP(text_deinit) struct text text = {0};
    text_add_repeated(&text, "\342\202\254", 100000);
    write_text("long.c", text_string(&text));
    const struct place place = {.file = "long.c", .line = 1};
    CLEANUP(listing_deinit) struct listing listing = {0};
    attach(&listing, &place, 1, 0);
    const char *line = listing_source_text(&listing, &place);
    assert_in_range(strlen(line), 1000, 1100);
    assert_true(string_ends_with(line, "\342\202\254..."));
}

static bool changed_after(const char *command)
{
    write_text("b.c", "old\n");
    CLEANUP(listing_deinit) struct listing listing = {0};
    attach(&listing, &(struct place){.file = "b.c", .line = 1}, 1, time(NULL) + 1);
    assert_false(listing.sources.items[0].newer);
    shell("%s", command);
    CLEANUP(source_reader_destroyp) struct source_reader *reader = source_reader_create();
    return source_reader_sees_change(reader, &listing.sources.items[0]);
}

TEST(a_change_is_one_of_content)
{
    assert_true(changed_after("echo new >b.c"));
    assert_true(changed_after(": >b.c"));
    assert_false(changed_after("touch b.c"));
    assert_false(changed_after("rm b.c"));
}

int main(void)
{
    enter_scratch_folder();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_read_alike_however_the_file_was_saved),
        cmocka_unit_test(only_regular_text_files_are_read),
        cmocka_unit_test(a_long_line_is_cut_between_characters),
        cmocka_unit_test(a_change_is_one_of_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
