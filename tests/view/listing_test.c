#include "view/listing_view.h"

#include "support/test.h"
#include "view/display.h"

enum { START = 0x1000 };

/* Appends an instruction. Jumps get their displacement from `refer`. */
static struct listing_line *add(struct listing *listing, const char *bytes,
                                const struct place *place)
{
    enum { CODE_SIZE = 1 << 20 };
    if (!listing->parts.count) {
        listing->name = "f";
        listing->module = "a.out";
        vector_push(&listing->parts, {START, {arena_array(&listing->arena, uint8_t, CODE_SIZE)}});
    }
    struct bytes *code = &listing->parts.items[0].code;
    struct bytes own = {code->data + code->size, strlen(bytes)};
    memcpy((uint8_t *)own.data, bytes, own.size);
    vector_push(&listing->lines, {START + code->size, own, .place = place});
    code->size += own.size;
    return vector_last(&listing->lines);
}

static void refer(struct listing_line *line, link_addr address, const char *name)
{
    line->reference = (struct reference){REFERENCE_TARGET, address, name};
    *(uint8_t *)&line->bytes.data[1] = address - line->address - line->bytes.size;
}

static const char increment[] = "\xff\xc0", branch[] = "\x75\x01", call[] = "\xe8\xff\xff\xff\xff";

static char *shown(struct listing_subject subject, struct listing_options options, size_t width)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    struct terminal terminal;
    terminal_open(&terminal, file, COLOR_NEVER);
    terminal.width = width;
    terminal.unicode = true;
    listing_view_text(&terminal, &subject, &options);
    assert_ok(terminal_close(&terminal));
    fclose(file);
    return text;
}

static void assert_shown(struct listing_subject subject, struct listing_options options,
                         const char *expected)
{
    CLEANUP(freep) char *text = shown(subject, options, 80);
    if (!string_equals(text, expected))
        fail_msg("\n%s", text);
}

TEST(jumps_get_labels_and_arrows_and_calls_get_names)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    refer(add(&listing, branch, NULL), START + 11, NULL);
    add(&listing, increment, NULL);
    refer(add(&listing, call, NULL), START, NULL);
    refer(add(&listing, branch, NULL), START + 2, NULL);
    refer(add(&listing, call, NULL), START - 16, "puts@plt");
    vector_push(&listing.cases, {START, START + 2});
    vector_push(&listing.cases, {START, START + 2});
    vector_push(&listing.cases, {START + 9, START + 2});
    assert_shown((struct listing_subject){&listing}, (struct listing_options){.addresses = true},
                 "f  in a.out, 16 bytes\n"
                 " 1000 ┌──     jne    L2                    # table: L1 L1\n"
                 " 1002 │┌> L1: inc    %eax                  # entry 0-1\n"
                 " 1004 ││      call   f\n"
                 " 1009 │└─     jne    L1                    # table: L1\n"
                 " 100b └─> L2: call   puts@plt\n");
}

TEST(own_inlining_gets_rows_and_the_rest_gets_tags)
{
    const struct place one = {.file = "/a.c", .line = 1}, two = {.file = "/a.c", .line = 2};
    const struct place own = {"app::g(int)", "/a.c", &two, 3};
    const struct place outer = {"std::vector<int>::push_back(int)", "/usr/include/v", &own, 9};
    const struct place inner = {"std::construct<int>(int*)", "/usr/include/c", &outer, 9};
    struct source_line lines[] = {{1, "  one"}, {2, "\tg(x);"}, {3, "v.push_back(x);"}};
    CLEANUP(listing_deinit) struct listing listing = {0};
    const struct place *places[] = {&one, &own, &one, &inner, NULL};
    array_each (place, places)
        add(&listing, increment, *place);
    vector_push(&listing.sources, {"/a.c", .lines = lines, ARRAY_LENGTH(lines)});
    assert_shown((struct listing_subject){&listing}, (struct listing_options){.source = true},
                 "f  in a.out, 10 bytes\n"
                 "a.c:1  one\n"
                 "         inc    %eax\n"
                 "a.c:2  g(x);\n"
                 "a.c:3  ↳ g: v.push_back(x);\n"
                 "         inc    %eax\n"
                 "         inc    %eax                  line 1\n"
                 "         inc    %eax                  ↳ push_back › construct\n"
                 "         inc    %eax                  no line\n");
}

TEST(a_focus_leaves_out_the_host)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    bool focus[20] = {[2] = true, [4] = true, [15] = true};
    for (size_t i = 0; i < ARRAY_LENGTH(focus); i++)
        add(&listing, increment, NULL);
    struct listing_subject subject = {&listing, .focus = focus, "g", "f"};
    assert_shown(subject, (struct listing_options){0},
                 "g  in a.out, 6 bytes\n"
                 "inlined into f\n"
                 "   inc    %eax\n"
                 "   inc    %eax                  host\n"
                 "   inc    %eax\n"
                 " ⋮ 10 instructions of the host\n"
                 "   inc    %eax\n");
    json_t *function = listing_view_json(&subject, &(struct listing_options){0});
    assert_int_equal(json_array_size(json_object_get(function, "instructions")), 3);
    assert_string_equal(json_string_value(json_object_get(function, "inlined_into")), "f");
    json_decref(function);
}

TEST(an_object_file_counts_from_its_section)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    add(&listing, increment, NULL);
    refer(add(&listing, branch, NULL), START + 2, NULL);
    listing.parts.items[0].section_start = START - 0x10;
    json_t *function =
        listing_view_json(&(struct listing_subject){&listing}, &(struct listing_options){0});
    json_t *jump = json_array_get(json_object_get(function, "instructions"), 1);
    assert_string_equal(json_string_value(json_object_get(jump, "address")), "0x12");
    assert_string_equal(json_string_value(json_object_get(jump, "text")), "jne 12 <f+0x2>");
    assert_true(json_is_null(json_object_get(jump, "line")));
    json_decref(function);
}

static void add_random_lines(struct listing *listing, size_t count, const char *name,
                             struct dice *dice)
{
    const struct place *places[8] = {0};
    for (size_t i = 1; i < ARRAY_LENGTH(places); i++)
        places[i] =
            arena_new(&listing->arena, struct place, name, dice_below(dice, 2) ? name : NULL,
                      places[dice_below(dice, i)], dice_below(dice, 3));
    for (size_t i = 0; i < count; i++) {
        bool jumps = dice_below(dice, 3) == 0;
        struct listing_line *line = add(listing, jumps ? branch : increment,
                                        places[dice_below(dice, ARRAY_LENGTH(places))]);
        if (jumps)
            refer(line, line->address + dice_below(dice, 60) - 30,
                  dice_below(dice, 4) ? NULL : name);
        line->reference.content = dice_below(dice, 9) ? NULL : name;
    }
    struct source_line *line = arena_new(&listing->arena, struct source_line, 1, name);
    vector_push(&listing->sources, {name, .lines = line, 1});
    listing->name = listing->module = name;
}

/* Checks each row's width, and adds up the first column under its title. */
static uint64_t sum_of_rows(char *text, size_t width)
{
    uint64_t sum = 0;
    size_t column_end = 0;
    for (char *row; (row = strsep(&text, "\n"));) {
        assert_in_range(display_width(row), 0, width);
        assert_null(strchr(row, '\033'));
        if (string_ends_with(row, " share"))
            column_end = strstr(row, "self") + strlen("self") - row;
        else if (strspn(row, " ") < column_end)
            sum += strtoul(row, NULL, 10);
    }
    return sum;
}

TEST(rows_fit_and_folding_loses_no_cost)
{
    enum { MOST_LINES = 300 };
    struct dice dice = {3};
    CLEANUP(text_deinit) struct text name = {0};
    text_add_repeated(&name, "ns::\033[1m漢<T, U>::", 30);
    for (int round = 0; round < 200; round++) {
        CLEANUP(listing_deinit) struct listing listing = {0};
        size_t count = 1 + dice_below(&dice, MOST_LINES), width = 60 + dice_below(&dice, 60);
        add_random_lines(&listing, count, text_string(&name), &dice);
        uint64_t self[MOST_LINES] = {0}, sum = 0, unlisted = 0;
        for (size_t i = 0; i < count; i++)
            sum += self[i] = dice_below(&dice, 20) ? 0 : dice_below(&dice, 20);
        struct annotation annotation = {1, self, self, &sum, &sum, &unlisted};
        struct listing_costs costs = {&(struct metric){"samples"}, &sum, &annotation};
        struct listing_options options = {round % 2, true, round % 5 == 0, true, round % 3};
        CLEANUP(freep)
        char *text = shown((struct listing_subject){&listing, &costs}, options, width);
        assert_int_equal(sum_of_rows(text, width), sum);
    }
}

TEST(a_huge_function_is_shown_whole)
{
    enum { LINES = 100000 };
    CLEANUP(listing_deinit) struct listing listing = {0};
    add_random_lines(&listing, LINES, "g", &(struct dice){4});
    CLEANUP(freep)
    char *text =
        shown((struct listing_subject){&listing}, (struct listing_options){0}, TERMINAL_UNLIMITED);
    size_t rows = 0;
    for (const char *at = text; *at; at++)
        rows += *at == '\n';
    assert_int_equal(rows, 1 + LINES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jumps_get_labels_and_arrows_and_calls_get_names),
        cmocka_unit_test(own_inlining_gets_rows_and_the_rest_gets_tags),
        cmocka_unit_test(a_focus_leaves_out_the_host),
        cmocka_unit_test(an_object_file_counts_from_its_section),
        cmocka_unit_test(rows_fit_and_folding_loses_no_cost),
        cmocka_unit_test(a_huge_function_is_shown_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
