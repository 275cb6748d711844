/* Objects are held against the program that ld makes of them, and archives against ar. */
#include "support/modules.h"

#include "binary/archive.h"
#include "code/inventory.h"
#include "code/search.h"

static void assert_same_text(const char *a, const char *b)
{
    assert_string_equal(a ?: "(none)", b ?: "(none)");
}

static void assert_same_place(const struct place *a, const struct place *b)
{
    for (; a && b; a = a->caller, b = b->caller) {
        assert_same_text(a->function, b->function);
        assert_same_text(a->file, b->file);
        assert_int_equal(a->line, b->line);
    }
    assert_ptr_equal(a, b);
}

static ptrdiff_t line_number_at(const struct listing *listing, link_addr address)
{
    const struct listing_line *line = listing_line_at(listing, address);
    return line ? line - listing->lines.items : -1;
}

static void assert_same_line(const struct listing *object, const struct listing *program,
                             size_t index)
{
    const struct listing_line *a = &object->lines.items[index], *b = &program->lines.items[index];
    assert_int_equal(a->bytes.size, b->bytes.size);
    assert_same_place(a->place, b->place);
    assert_same_text(a->reference.content, b->reference.content);
    assert_int_equal(a->reference.kind, b->reference.kind);
    assert_int_equal(line_number_at(object, a->reference.address),
                     line_number_at(program, b->reference.address));
    /* The program may add `@plt`. */
    if (b->reference.name)
        assert_true(a->reference.name && string_starts_with(b->reference.name, a->reference.name));
}

static void assert_lists_as_linked(const char *compiler)
{
    shell("rm -f unit.o linked; %s -g -c " PROGRAMS "shapes.cc -o unit.o && %s unit.o -o linked",
          compiler, compiler);
    CLEANUP(module_closep) struct module *object = open_module("unit.o");
    CLEANUP(module_closep) struct module *program = open_module("linked");
    static const char *const names[] = {"main", "shapes::measure(char const*)",
                                        "shapes::measure(double)", "shapes::apply(int, long)",
                                        "shapes::twice<int>(int)"};
    array_each (name, names) {
        CLEANUP(listing_deinit) struct listing a = {0};
        CLEANUP(listing_deinit) struct listing b = {0};
        module_list(object, function_named(object, *name), &a);
        module_list(program, function_named(program, *name), &b);
        assert_int_equal(a.lines.count, b.lines.count);
        for (size_t i = 0; i < a.lines.count; i++)
            assert_same_line(&a, &b, i);
        assert_int_equal(a.cases.count, b.cases.count);
        for (size_t i = 0; i < a.cases.count; i++)
            assert_int_equal(line_number_at(&a, a.cases.items[i].target),
                             line_number_at(&b, b.cases.items[i].target));
    }
}

TEST(an_object_lists_as_the_linked_program_does)
{
    assert_lists_as_linked("g++ -O2");
    assert_lists_as_linked("g++ -O2 -ffunction-sections -fdata-sections -gz");
    assert_lists_as_linked("clang++ -O2");
}

static const char *const archivers[] = {"ar rc", "ar rcT", "llvm-ar --format=bsd rc"};

/* The member of odd size is followed by padding. */
static void make_archive(const char *archiver)
{
    shell("test -f short.o || { gcc -O2 -g -c " PROGRAMS "operands.c -o short.o &&"
          " g++ -O2 -g -c " PROGRAMS "shapes.cc -o 'a long name with spaces.o'; };"
          " printf odd > odd.txt; rm -f all.a; %s all.a odd.txt a\\ long*.o short.o",
          archiver);
}

TEST(an_archive_has_the_members_that_were_put_in)
{
    static const char *const names[] = {"odd.txt", "a long name with spaces.o", "short.o"};
    array_each (archiver, archivers) {
        make_archive(*archiver);
        struct mapped_file file, original;
        CLEANUP(archive_deinit) struct archive archive = {0};
        assert_ok(file_map("all.a", &file));
        assert_ok(archive_read(&archive, file.bytes, "all.a"));
        assert_int_equal(archive.members.count, ARRAY_LENGTH(names));
        for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
            assert_string_equal(archive.members.items[i].name, names[i]);
            assert_ok(file_map(names[i], &original));
            assert_true(archive.thin ||
                        bytes_equal(archive.members.items[i].bytes, original.bytes));
            file_unmap(&original);
        }
        file_unmap(&file);
    }
}

/* Returns the number of lines that could be listed. */
static size_t ask_everything(const char *path)
{
    CLEANUP(library_deinit) struct library library = {0};
    CLEANUP(error_destroyp) struct error *error = library_add_file(&library, path);
    if (error)
        return 0;
    CLEANUP(inventory_deinit) struct inventory inventory = {0};
    error_destroy(inventory_take(&inventory, &library, INVENTORY_BY_NAME));

    static const char *const questions[] = {NULL, "volume", "shapes.cc:12", "0x20", "absent"};
    size_t lines = 0;
    array_each (question, questions) {
        CLEANUP(search_deinit) struct search search = {0};
        error_destroy(search_library(&search, &library, *question, true));
        vector_each (finding, &search.findings) {
            CLEANUP(listing_deinit) struct listing listing = {0};
            module_list(finding->module, finding->function, &listing);
            free(search_focus(&search, finding, &listing));
            assert_true(listing.lines.count);
            lines += listing.lines.count;
        }
    }
    return lines;
}

TEST(a_damaged_archive_gives_what_is_left)
{
    enum { ROUNDS = 150 };
    struct dice dice = {1};
    array_each (archiver, archivers) {
        make_archive(*archiver);
        struct mapped_file file;
        assert_ok(file_map("all.a", &file));
        size_t size = file.bytes.size, readable = 0;
        CLEANUP(freep) uint8_t *copy = memory_get(size);
        for (int round = 0; round < ROUNDS; round++) {
            memcpy(copy, file.bytes.data, size);
            for (uint64_t left = 1 + dice_below(&dice, size / 200 + 1); left; left--)
                copy[dice_below(&dice, size)] = dice_below(&dice, 2) ? dice_next(&dice) : 0xff;
            write_file("damaged.a", copy, round % 10 ? size : dice_below(&dice, size));
            readable += ask_everything("damaged.a") > 0;
        }
        assert_in_range(readable, ROUNDS / 2, ROUNDS);
        file_unmap(&file);
    }
}

int main(void)
{
    enter_scratch_folder();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_lists_as_the_linked_program_does),
        cmocka_unit_test(an_archive_has_the_members_that_were_put_in),
        cmocka_unit_test(a_damaged_archive_gives_what_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
