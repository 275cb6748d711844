/* What reaches the screen: escaping, columns, JSON and numbers. */
#include "support/test.h"

#include "view/display.h"
#include "view/json.h"
#include "view/number.h"

struct screen {
    struct terminal terminal;
    char *shown;
    size_t size;
};

static struct terminal *screen_open(struct screen *screen, size_t width, enum color_mode color)
{
    terminal_open(&screen->terminal, open_memstream(&screen->shown, &screen->size), color);
    screen->terminal.width = width;
    screen->terminal.unicode = true;
    return &screen->terminal;
}

static void screen_close(struct screen *screen)
{
    assert_ok(terminal_close(&screen->terminal));
    fclose(screen->terminal.file);
}

static void assert_shows(struct screen *screen, const char *expected)
{
    screen_close(screen);
    assert_string_equal(screen->shown, expected);
    free(screen->shown);
}

TEST(what_could_command_a_terminal_is_spelt_out)
{
    static const struct {
        const char *bytes, *shown;
        size_t width;
    } cases[] = {
        {"a\033[2J\r\n\x7f", "a\\x1b[2J\\x0d\\x0a\\x7f", 20},
        {"\xc2\x9b", "\\u009b", 6},
        {"\xe2\x80\x8f", "\\u200f", 6},
        {"\xc0\x80", "\\xc0\\x80", 8},                    /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", 12},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", 16}, /* beyond Unicode */
        {"\xe2\x80", "\\xe2\\x80", 8},                    /* cut short */
        {"é名e\u0301", "é名e\u0301", 4},
    };
    array_each (one, cases) {
        struct screen screen;
        terminal_write(screen_open(&screen, 80, COLOR_NEVER), STYLE_HOT, one->bytes);
        assert_int_equal(screen.terminal.column, one->width);
        assert_int_equal(display_width(one->bytes), one->width);
        assert_shows(&screen, one->shown);
    }
}

TEST(only_the_format_can_end_a_line)
{
    struct screen screen;
    struct terminal *out = screen_open(&screen, 80, COLOR_ALWAYS);
    terminal_print(out, STYLE_PLAIN, "%s", "a\n");
    terminal_print(out, STYLE_HEADING, "%s\n", "b");
    assert_shows(&screen, "a\\x0a\033[1mb\033[m\n");
}

TEST(columns_count_cells_and_not_bytes)
{
    struct screen screen;
    struct terminal *out = screen_open(&screen, 80, COLOR_NEVER);
    terminal_write_right(out, STYLE_PLAIN, "名", 4);
    terminal_write_cut(out, STYLE_PLAIN, "名名名", 4);
    terminal_pad_to(out, 9);
    terminal_pad_to(out, 2);
    terminal_write_cut(out, STYLE_PLAIN, "fits", 4);
    terminal_write_name(out, STYLE_PLAIN, "f<long>", 4);
    assert_int_equal(terminal_room(out), 80 - 17);
    assert_shows(&screen, "  名名…  fitsf<…>");
}

TEST(tabs_stop_relative_to_the_source_line)
{
    static const char *const lines[] = {"\tif\tx \r\n", "a line that is much too long", "\t"};
    struct screen screen;
    struct terminal *out = screen_open(&screen, 20, COLOR_NEVER);
    array_each (line, lines) {
        terminal_write(out, STYLE_PLAIN, "1|");
        terminal_write_source(out, STYLE_SOURCE, *line, strlen(*line));
        terminal_newline(out);
    }
    assert_shows(&screen, "1|        if      x\n1|a line that is mu…\n1|\n");
}

TEST(prose_wraps_between_words)
{
    struct screen screen;
    terminal_write_wrapped(screen_open(&screen, 9, COLOR_NEVER), STYLE_PLAIN,
                           "one three five unbreakable x", 2);
    assert_shows(&screen, "one three\n  five\n  unbreakable\n  x");
}

TEST(a_failed_write_is_remembered)
{
    FILE *full = fopen("/dev/full", "w");
    struct terminal out;
    terminal_open(&out, full, COLOR_NEVER);
    for (int line = 0; line < 100000; line++)
        terminal_newline(&out);
    assert_true(terminal_is_gone(&out));
    assert_fails(terminal_close(&out), "No space left");
    fclose(full);
}

TEST(json_streams_members_and_arrays)
{
    struct screen screen;
    struct json_stream stream = json_stream_begin(screen_open(&screen, 80, COLOR_ALWAYS));
    json_stream_array(&stream, "none");
    json_stream_member(&stream, "name", json_text("\xff\x7f"));
    json_stream_array(&stream, "rows");
    json_stream_element(&stream, json_address(UINT64_MAX));
    json_stream_element(&stream, json_text(NULL));
    json_stream_end(&stream);
    assert_shows(&screen, "{\"none\": [],\n \"name\": \"\\uFFFD\\u007F\",\n"
                          " \"rows\": [\n  \"0xffffffffffffffff\",\n  null]}\n");
}

TEST(any_bytes_give_printable_json_that_parses)
{
    enum { STRINGS = 5000 };
    struct screen screen;
    struct json_stream stream = json_stream_begin(screen_open(&screen, 80, COLOR_NEVER));
    json_stream_array(&stream, "rows");
    struct dice dice = {1};
    for (int i = 0; i < STRINGS; i++) {
        uint64_t bytes = dice_next(&dice);
        json_stream_element(&stream, json_text_of_bytes((char *)&bytes, dice_below(&dice, 9)));
    }
    json_stream_end(&stream);
    screen_close(&screen);

    for (const char *at = screen.shown; *at; at++)
        assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
    json_t *parsed = json_loads(screen.shown, JSON_ALLOW_NUL, NULL);
    assert_int_equal(json_array_size(json_object_get(parsed, "rows")), STRINGS);
    json_decref(parsed);
    free(screen.shown);
}

TEST(numbers_never_round_to_all_or_nothing)
{
    assert_string_equal(number_percent(0, 0).text, "0.0%");
    assert_string_equal(number_percent(1, 100000).text, "<0.1%");
    assert_string_equal(number_percent(1, 3).text, "33.3%");
    assert_string_equal(number_percent(99999, 100000).text, "99.9%");
    assert_string_equal(number_percent(7, 7).text, "100.0%");
}

TEST(large_numbers_are_grouped_or_scaled)
{
    assert_string_equal(number_grouped(0).text, "0");
    assert_string_equal(number_grouped(100000).text, "100,000");
    assert_string_equal(number_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(number_bytes(999).text, "999 B");
    assert_string_equal(number_bytes(1234).text, "1.2 kB");
    assert_string_equal(number_bytes(999999).text, "1.0 MB");
    assert_string_equal(number_bytes(UINT64_MAX).text, "18.4 EB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_could_command_a_terminal_is_spelt_out),
        cmocka_unit_test(only_the_format_can_end_a_line),
        cmocka_unit_test(columns_count_cells_and_not_bytes),
        cmocka_unit_test(tabs_stop_relative_to_the_source_line),
        cmocka_unit_test(prose_wraps_between_words),
        cmocka_unit_test(a_failed_write_is_remembered),
        cmocka_unit_test(json_streams_members_and_arrays),
        cmocka_unit_test(any_bytes_give_printable_json_that_parses),
        cmocka_unit_test(numbers_never_round_to_all_or_nothing),
        cmocka_unit_test(large_numbers_are_grouped_or_scaled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
