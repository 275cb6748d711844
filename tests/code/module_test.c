#include "base/text.h"
#include "support/modules.h"

#include <stdio.h>

static const struct listing_line *line_mentioning(const struct listing *listing, const char *words)
{
    vector_each (line, &listing->lines)
        if (strstr(line->reference.name ?: "", words) ||
            strstr(line->reference.content ?: "", words))
            return line;
    fail_msg("%s does not mention %s", listing->name, words);
    return NULL;
}

static void assert_mentions(struct module *module, const char *function, const char *words)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    module_list(module, function_named(module, function), &listing);
    assert_non_null(line_mentioning(&listing, words));
}

TEST(names_what_code_refers_to_with_every_linker_and_mode)
{
    static const char *const builds[][2] = {
        {"g++", "puts@plt"},
        {"g++ -no-pie -fno-pie", "puts@plt"},
        {"g++ -fcf-protection -Wl,-z,ibtplt", "puts@plt"},
        {"g++ -fno-plt", "puts@GOTPCREL"},
        {"g++ -fuse-ld=gold", "puts@plt"},
        {"clang++ -fuse-ld=lld -fPIE -pie", "puts@plt"},
    };
    array_each (build, builds) {
        shell("%s -O2 " PROGRAMS "shapes.cc -o built", (*build)[0]);
        CLEANUP(module_closep) struct module *module = open_module("built");
        CLEANUP(listing_deinit) struct listing listing = {0};
        module_list(module, function_named(module, "shapes::apply(int, long)"), &listing);
        line_mentioning(&listing, (*build)[1]);
        line_mentioning(&listing, "\"three\\n\"");
        line_mentioning(&listing, "jump table");
        assert_int_equal(listing.cases.count, 6);
        vector_each (entry, &listing.cases)
            assert_int_equal(listing_line_at(&listing, entry->target)->address, entry->target);
        assert_mentions(module, "shapes::measure(double)", "3.25");
        assert_mentions(module, "shapes::measure(char const*)", "__cxa_throw");
    }
}

TEST(joins_a_cold_part_to_the_function_of_its_own_file)
{
    shell("for n in 1 2; do echo \"void abort(void); static int __attribute__((noipa)) f(int x) "
          "{ if (x == $n) abort(); return x; } int g$n(int x) { return f(x) + 1; }\" >$n.c; done;"
          "gcc -O2 -shared -fPIC 1.c 2.c -o twins.so");
    CLEANUP(module_closep) struct module *module = open_module("twins.so");
    CLEANUP(vector_deinit) function_vector functions = {0};
    module_functions(module, &functions);
    size_t found = 0;
    vector_each (function, &functions) {
        CLEANUP(listing_deinit) struct listing listing = {0};
        module_list(module, *function, &listing);
        if (!string_equals(listing.name, "f"))
            continue;
        found++;
        assert_int_equal(listing.parts.count, 2);
        assert_ptr_equal(module_function_at(module, listing.parts.items[1].start), *function);
        assert_int_equal(listing.lines.items[1].reference.address, listing.parts.items[1].start);
    }
    assert_int_equal(found, 2);
}

TEST(a_symbol_without_a_size_names_only_its_own_code)
{
    CLEANUP(module_closep)
    struct module *module = assemble(".globl named\n"
                                     "named: test %edi,%edi; jz 1f; ret\n"
                                     "inner: 1: call 2f; ret\n"
                                     ".p2align 4; xor %eax,%eax; ret\n"
                                     "2: nop; ret\n");
    const struct function *named = function_named(module, "named");
    assert_int_equal(function_size(named), 11);
    assert_int_equal(module_function_at(module, named->entry + 11)->origin, FUNCTION_FILLER);
    const struct function *next = module_function_at(module, named->entry + 18);
    assert_int_equal(function_size(next), 3);
    assert_string_equal(module_function_name(module, next), "assembled.so+0x1010");
    assert_int_equal(module_function_at(module, named->entry + 20)->entry, named->entry + 19);
}

TEST(a_table_amid_the_code_is_data)
{
    CLEANUP(module_closep)
    struct module *module = assemble(".type f,@function\n"
                                     "f: lea 0f(%rip),%rdx; movslq (%rdx,%rdi,4),%rax\n"
                                     "add %rdx,%rax; jmp *%rax\n"
                                     "0: .long 1f-0b, 2f-0b\n"
                                     "1: inc %eax\n2: ret\n.size f,.-f\n");
    CLEANUP(listing_deinit) struct listing listing = {0};
    module_list(module, function_named(module, "f"), &listing);
    assert_int_equal(listing.lines.count, 8);
    assert_int_equal(listing.lines.items[5].kind, LINE_DATA);
    assert_int_equal(listing.cases.count, 2);
    assert_int_equal(listing.cases.items[1].target, listing.lines.items[7].address);
}

/* The symbols of the whole file are the oracle for what the control flow alone shows. */
TEST(finds_functions_without_symbols_or_frame_information)
{
    shell("echo 'int main(void) {}' | gcc -xc - -xnone -Wl,--whole-archive $(gcc "
          "-print-file-name=libz.a) "
          "-Wl,--no-whole-archive -o whole && strip -R .eh_frame -R .eh_frame_hdr whole -o bare");
    CLEANUP(module_closep) struct module *whole = open_module("whole");
    CLEANUP(module_closep) struct module *bare = open_module("bare");
    CLEANUP(vector_deinit) function_vector functions = {0};
    module_functions(whole, &functions);
    size_t right = 0;
    vector_each (function, &functions) {
        struct span part = (*function)->parts[0];
        right += module_function_at(bare, part.end - 1)->entry == part.start;
    }
    print_message("%zu of %zu functions\n", right, functions.count);
    assert_true(functions.count > 100 && right >= 0.9 * functions.count);
}

TEST(says_what_a_wrong_file_is)
{
    static const char *const files[][2] = {
        {": >file", "is empty"},
        {"echo hello >file", "is text"},
        {"echo nop | as --32 -o file", "32-bit"},
        {"echo nop | clang -target aarch64-linux -c -xassembler - -o file", "another architecture"},
        {"echo nop | clang -target x86_64-apple-macos -c -xassembler - -o file", "Mach-O"},
        {"echo nop | clang -target x86_64-windows -c -xassembler - -o file", "for Windows"},
        {"head -c 30 /bin/sh >file", "cut short"},
        {"mkdir file", "a folder"},
        {"mkfifo file", "a pipe"},
        {":", "No such file"},
    };
    array_each (file, files) {
        struct module *module;
        shell("rm -rf file; %s", (*file)[0]);
        assert_fails(module_open("file", &module), (*file)[1]);
    }
}

static size_t read_everything(const char *path)
{
    CLEANUP(module_closep) struct module *module = NULL;
    CLEANUP(error_destroyp) struct error *error = module_open(path, &module);
    CLEANUP(vector_deinit) function_vector functions = {0};
    if (!error)
        module_functions(module, &functions);
    vector_each (function, &functions) {
        CLEANUP(listing_deinit) struct listing listing = {0};
        size_t listed = 0;
        module_list(module, *function, &listing);
        frames_row(module_frames(module), (*function)->entry);
        vector_each (line, &listing.lines)
            listed += line->bytes.size;
        assert_int_equal(listed, function_size(*function));
    }
    return functions.count;
}

TEST(survives_damage)
{
    enum { ROUNDS = 600 };
    shell("g++ -O2 -g -Wl,-z,noseparate-code " PROGRAMS "shapes.cc -o sound");
    size_t opened = 0;
    struct dice dice = {2};
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(file_unmap) struct mapped_file file = {0};
        assert_ok(file_map("sound", &file));
        uint8_t *bytes = (uint8_t *)file.bytes.data;
        size_t size = file.bytes.size, tail = round % 3 ? size : 3000;
        for (int i = 0; i < 30; i++)
            bytes[size - 1 - dice_below(&dice, tail)] = dice_next(&dice);
        write_file("damaged", bytes, round % 10 ? size : dice_below(&dice, size));
        opened += read_everything("damaged") > 0;
    }
    assert_true(opened > ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_what_code_refers_to_with_every_linker_and_mode),
        cmocka_unit_test(joins_a_cold_part_to_the_function_of_its_own_file),
        cmocka_unit_test(a_symbol_without_a_size_names_only_its_own_code),
        cmocka_unit_test(a_table_amid_the_code_is_data),
        cmocka_unit_test(finds_functions_without_symbols_or_frame_information),
        cmocka_unit_test(says_what_a_wrong_file_is),
        cmocka_unit_test(survives_damage),
    };
    enter_scratch_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
