#include "support/test.h"

#include "sample/code_file.h"
#include "sample/tasks.h"

enum { MEMORY_SIZE = 64 };

static struct code_file files[4];

/* The model keeps a file and an offset for each byte. */
TEST(an_address_space_agrees_with_a_table_of_bytes)
{
    struct dice dice = {2};
    for (int round = 0; round < 300; round++) {
        struct mapping model[MEMORY_SIZE] = {0};
        CLEANUP(vector_deinit) address_space space = {0};
        for (int step = 0; step < 20; step++) {
            uint64_t start = dice_below(&dice, MEMORY_SIZE);
            uint64_t end = start + dice_below(&dice, (MEMORY_SIZE - start) / (1 + step % 3) + 1);
            struct mapping added = {{start}, {end}, dice_below(&dice, 1000), &files[step % 4]};
            address_space_map(&space, added);
            for (uint64_t at = start; at < end; at++)
                model[at] = (struct mapping){.offset = added.offset + at - start, added.file};

            for (uint64_t at = 0; at < MEMORY_SIZE; at++) {
                const struct mapping *found = address_space_find(&space, (struct run_addr){at});
                assert_ptr_equal(found ? found->file : NULL, model[at].file);
                if (found)
                    assert_int_equal(found->offset + at - found->start.value, model[at].offset);
            }
        }
    }
}

static void map(struct tasks *tasks, uint32_t process, struct code_file *file)
{
    tasks_apply(tasks, &(struct event){EVENT_MAPPING, 0, process, process,
                                       .mapping = {{0x1000}, 0x1000, .file = file}});
}

static struct code_file *mapped(struct tasks *tasks, uint32_t process)
{
    const struct mapping *mapping =
        address_space_find(&tasks_process(tasks, process)->space, (struct run_addr){0x1800});
    return mapping ? mapping->file : NULL;
}

TEST(fork_copies_the_mappings_and_exec_clears_them)
{
    CLEANUP(tasks_deinit) struct tasks tasks = {0};
    tasks_apply(&tasks, &(struct event){EVENT_EXEC, 0, 10, 10, .name = "shell"});
    map(&tasks, 10, &files[0]);
    tasks_apply(&tasks, &(struct event){EVENT_FORK, 0, 11, 11, .parent = {10, 10}});
    map(&tasks, 10, &files[1]);
    assert_ptr_equal(mapped(&tasks, 11), &files[0]);
    assert_string_equal(tasks_process(&tasks, 11)->name, "shell");

    tasks_apply(&tasks, &(struct event){EVENT_EXEC, 0, 11, 11, .name = "tool"});
    assert_null(mapped(&tasks, 11));
    assert_string_equal(tasks_process(&tasks, 11)->name, "tool");
    assert_ptr_equal(mapped(&tasks, 10), &files[1]);
}

TEST(a_process_lasts_as_long_as_any_of_its_threads)
{
    CLEANUP(tasks_deinit) struct tasks tasks = {0};
    tasks_apply(&tasks, &(struct event){EVENT_EXEC, 0, 10, 10, .name = "server"});
    map(&tasks, 10, &files[0]);
    tasks_apply(&tasks, &(struct event){EVENT_FORK, 0, 10, 11, .parent = {10, 10}});
    tasks_apply(&tasks, &(struct event){EVENT_NAME, 0, 10, 11, .name = "worker"});
    tasks_apply(&tasks, &(struct event){EVENT_EXIT, 0, 10, 10});
    assert_ptr_equal(mapped(&tasks, 10), &files[0]);
    assert_string_equal(tasks_process(&tasks, 10)->name, "server");
    assert_string_equal(tasks_thread_name(tasks_process(&tasks, 10), 11), "worker");

    tasks_apply(&tasks, &(struct event){EVENT_EXIT, 0, 10, 11});
    assert_int_equal(tasks.processes.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_space_agrees_with_a_table_of_bytes),
        cmocka_unit_test(fork_copies_the_mappings_and_exec_clears_them),
        cmocka_unit_test(a_process_lasts_as_long_as_any_of_its_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
