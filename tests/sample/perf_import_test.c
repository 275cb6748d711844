/* Importing small made-up perf.data files, in each form, whole and damaged. */
#include "base/text.h"
#include "sample/event_order.h"
#include "sample/perf_file.h"
#include "sample/perf_import.h"
#include "support/test.h"

#include <sys/param.h>
#include <zstd.h>

enum { SAMPLE_COUNT = 12, PERIOD = 5, HEADER_SIZE = 104, ID = 77 };
enum form { PLAIN, PIPED, COMPRESSED, FORM_COUNT };

#define PUT(text, type, ...)                                                                       \
    text_add_bytes(text, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void put_header(struct text *out, uint32_t type, size_t body_size)
{
    PUT(out, struct perf_event_header, {type, PERF_RECORD_MISC_USER, 8 + body_size});
}

/* The mapping comes last, but is the oldest. */
static void put_records(struct text *out)
{
    for (uint64_t i = 0; i < SAMPLE_COUNT; i++) {
        put_header(out, PERF_RECORD_SAMPLE, 64);
        PUT(out, uint64_t, 0x1000 + i, 1, 100 - i, PERIOD, 3, PERF_CONTEXT_USER, 0x1000 + i,
            0x1100);
    }
    put_header(out, PERF_FILE_END_OF_ROUND, 0);
    put_header(out, PERF_RECORD_MMAP2, 88);
    PUT(out, uint64_t, 1, 0x1000, 0x1000, 0, 0, 0, 0, 0);
    text_add_bytes(out, "[heap]\0", 8);
    PUT(out, uint64_t, 1, 50);
}

/* In pieces so small that records span them. */
static void put_compressed(struct text *out, const struct text *records)
{
    char packed[4096];
    size_t size = ZSTD_compress(packed, sizeof packed, records->chars, records->length, 1);
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = MIN(size - done, 21);
        put_header(out, 81, piece);
        text_add_bytes(out, packed + done, piece);
    }
}

static void put_file(struct text *out, enum form form)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .sample_period = PERIOD,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN,
        .sample_id_all = true,
    };
    CLEANUP(text_deinit) struct text records = {0};
    put_records(&records);
    text_add(out, "PERFILE2");
    if (form == PLAIN) {
        size_t entry = sizeof attributes + 16;
        PUT(out, uint64_t, HEADER_SIZE, entry, HEADER_SIZE, entry, HEADER_SIZE + entry,
            records.length, 0, 0, 0, 0, 0, 0);
        text_add_bytes(out, &attributes, sizeof attributes);
        PUT(out, uint64_t, 0, 0);
    } else {
        PUT(out, uint64_t, 16);
        put_header(out, 64, sizeof attributes + 8);
        text_add_bytes(out, &attributes, sizeof attributes);
        PUT(out, uint64_t, ID);
    }
    if (form == COMPRESSED)
        put_compressed(out, &records);
    else
        text_add_bytes(out, records.chars, records.length);
}

static struct error *drop_listing(void *context, uint32_t function, const struct listing *listing)
{
    (void)context, (void)function, (void)listing;
    return NULL;
}

static struct error *drop_timeline(void *context, struct profile *profile)
{
    (void)context;
    profile->timeline.count = 0;
    return NULL;
}

/* From a block of just that size, so that the sanitizer sees any read beyond it. */
static struct error *import(const char *bytes, size_t size, struct profile *profile)
{
    CLEANUP(freep) uint8_t *copy = memcpy(memory_get(size), bytes, size);
    return perf_import(&(struct import_job){.name = "made-up",
                                            .input.bytes = {copy, size},
                                            .profile = profile,
                                            .sink = {NULL, drop_listing, drop_timeline}});
}

TEST(each_form_gives_the_same_samples_in_order_of_time)
{
    for (enum form form = 0; form < FORM_COUNT; form++) {
        CLEANUP(text_deinit) struct text file = {0};
        CLEANUP(profile_deinit) struct profile profile = {0};
        put_file(&file, form);
        assert_ok(import(file.chars, file.length, &profile));
        assert_int_equal(profile.warnings.messages.count, 0);
        assert_string_equal(profile.metrics.items[0].name, "page-faults");
        assert_int_equal(profile.rows.count, 1);
        assert_int_equal(profile_cost(&profile, 0, 0), SAMPLE_COUNT * PERIOD);
        assert_string_equal(profile.functions.items[0].name, "[heap]");
    }
}

TEST(every_cut_of_a_file_is_reported)
{
    CLEANUP(text_deinit) struct text file = {0};
    put_file(&file, PLAIN);
    for (size_t size = strlen("PERFILE2"); size < file.length; size += 7) {
        CLEANUP(profile_deinit) struct profile profile = {0};
        struct error *error = import(file.chars, size, &profile);
        if (error)
            assert_fails(error, "cut short");
        else
            assert_non_null(strstr(profile.warnings.messages.items[0], "cut short"));
    }
}

TEST(damage_gives_an_error_that_names_the_file_or_some_samples)
{
    struct dice dice = {3};
    for (int round = 0; round < 1500; round++) {
        CLEANUP(text_deinit) struct text file = {0};
        CLEANUP(profile_deinit) struct profile profile = {0};
        put_file(&file, round % FORM_COUNT);
        for (uint64_t left = 1 + dice_below(&dice, 4); left; left--)
            file.chars[dice_below(&dice, file.length)] = dice_next(&dice);
        struct error *error = import(file.chars, file.length, &profile);
        if (error)
            assert_fails(error, "made-up");
        else
            assert_true(profile.rows.count > 0);
    }
}

TEST(events_that_are_up_to_a_round_late_are_put_in_order)
{
    enum { ROUNDS = 50, EACH = 20, SPAN = 1000 };
    struct dice dice = {4};
    struct event_order order = {0};
    CLEANUP(vector_deinit) event_vector due = {0};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < EACH; i++) {
            struct event event = {EVENT_EXIT, round * SPAN + dice_below(&dice, SPAN + SPAN)};
            event_order_add(&order, event_copy(&event), &due);
        }
        event_order_end_round(&order, &due);
    }
    assert_true(due.count >= (size_t)(ROUNDS - 1) * EACH);
    event_order_finish(&order, &due);
    assert_int_equal(due.count, ROUNDS * EACH);
    for (size_t i = 1; i < due.count; i++)
        assert_true(due.items[i - 1]->time <= due.items[i]->time);
    vector_each (event, &due)
        free(*event);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_gives_the_same_samples_in_order_of_time),
        cmocka_unit_test(every_cut_of_a_file_is_reported),
        cmocka_unit_test(damage_gives_an_error_that_names_the_file_or_some_samples),
        cmocka_unit_test(events_that_are_up_to_a_round_late_are_put_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
