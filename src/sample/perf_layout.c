#include "sample/perf_layout.h"

#include "sample/perf_record.h"

#include <string.h>

enum { WORD = sizeof(uint64_t) };

/* Newer than some kernel headers. */
enum { FORMAT_LOST = 1 << 4, BRANCH_COUNTERS = 1 << 19 };

static uint64_t word_at(struct bytes bytes, uint64_t index)
{
    struct cursor cursor = cursor_over(bytes_slice(bytes, index * WORD, WORD));
    return cursor_u64(&cursor);
}

static unsigned count_of(uint64_t fields, uint64_t among)
{
    return __builtin_popcountll(fields & among);
}

static struct bytes take_words(struct cursor *cursor, uint64_t count, uint64_t words_each)
{
    cursor->failed |= count > UINT16_MAX;
    return cursor_take(cursor, count * words_each * WORD);
}

/* perf sees to it that all events have the id at the same place. Gives the index plus one, or 0. */
static size_t event_of_sample(const struct perf_file *file, struct bytes record)
{
    const uint64_t before_id =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    uint64_t fields = file->events.items[0].attributes.sample_type;
    if (file->events.count == 1)
        return 1;
    unsigned index = fields & PERF_SAMPLE_IDENTIFIER ? 1 : 1 + count_of(fields, before_id);
    return map_get(&file->event_by_id, word_at(record, index)).id;
}

static void skip_counts(struct cursor *cursor, uint64_t format)
{
    uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    take_words(cursor, 1,
               count_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    take_words(cursor, members, 1 + count_of(format, PERF_FORMAT_ID | FORMAT_LOST));
}

static void skip_branches(struct cursor *cursor, uint64_t kinds)
{
    uint64_t count = cursor_u64(cursor);
    take_words(cursor, 1, count_of(kinds, PERF_SAMPLE_BRANCH_HW_INDEX));
    take_words(cursor, count,
               sizeof(struct perf_branch_entry) / WORD + count_of(kinds, BRANCH_COUNTERS));
}

/* The addresses that follow the marker of a context. */
static struct bytes context_in(struct bytes chain, uint64_t marker)
{
    size_t count = chain.size / WORD, first = 0;
    while (first < count && word_at(chain, first++) != marker)
        continue;
    size_t end = first;
    while (end < count && word_at(chain, end) < PERF_CONTEXT_MAX)
        end++;
    return bytes_slice(chain, first * WORD, (end - first) * WORD);
}

static void parse_user_state(struct cursor *cursor, const struct perf_event_attr *attributes,
                             struct sample_event *sample)
{
    uint64_t fields = attributes->sample_type;
    uint64_t abi = fields & PERF_SAMPLE_REGS_USER ? cursor_u64(cursor) : PERF_SAMPLE_REGS_ABI_NONE;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        perf_record_parse_registers(cursor, attributes->sample_regs_user, &sample->registers);
    struct bytes room =
        cursor_take(cursor, fields & PERF_SAMPLE_STACK_USER ? cursor_u64(cursor) : 0);
    if (room.size)
        sample->stack = bytes_slice(room, 0, cursor_u64(cursor));
    if (abi != PERF_SAMPLE_REGS_ABI_64 || !(fields & PERF_SAMPLE_STACK_USER))
        sample->registers.known &= REGISTER_BIT(RIP);
    sample->lacks_stack = !(fields & PERF_SAMPLE_STACK_USER) &&
                          (!(fields & PERF_SAMPLE_CALLCHAIN) || attributes->exclude_callchain_user);
}

/* Where the chains and the registers have left a side of the stack out, the address stands in. */
static void use_address(struct sample_event *sample, struct bytes address, bool in_user_space)
{
    if (!in_user_space && !sample->kernel_stack.size)
        sample->kernel_stack = address;
    if (in_user_space && !register_in(sample->registers.known, RIP)) {
        sample->registers.values[RIP] = word_at(address, 0);
        sample->registers.known |= REGISTER_BIT(RIP);
    }
}

bool perf_layout_parse_sample(const struct perf_file *file, struct bytes record,
                              struct event *event)
{
    size_t number = event_of_sample(file, record);
    if (!number)
        return false;
    const struct perf_event_attr *attributes = &file->events.items[number - 1].attributes;
    uint64_t fields = attributes->sample_type;
    memset(event, 0, sizeof *event);
    event->kind = EVENT_SAMPLE;
    struct sample_event *sample = &event->sample;
    sample->metric = number - 1;

    struct cursor cursor = cursor_over(record);
    take_words(&cursor, 1, 1 + count_of(fields, PERF_SAMPLE_IDENTIFIER));
    struct bytes address = take_words(&cursor, 1, count_of(fields, PERF_SAMPLE_IP));
    if (fields & PERF_SAMPLE_TID) {
        event->process_id = cursor_u32(&cursor);
        event->thread_id = cursor_u32(&cursor);
    }
    event->time = fields & PERF_SAMPLE_TIME ? cursor_u64(&cursor) : 0;
    take_words(&cursor, 1,
               count_of(fields, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                    PERF_SAMPLE_CPU));
    if (fields & PERF_SAMPLE_PERIOD)
        sample->weight = cursor_u64(&cursor);
    else if (!attributes->freq)
        sample->weight = attributes->sample_period;
    if (fields & PERF_SAMPLE_READ)
        skip_counts(&cursor, attributes->read_format);
    struct bytes chain =
        take_words(&cursor, fields & PERF_SAMPLE_CALLCHAIN ? cursor_u64(&cursor) : 0, 1);
    if (fields & PERF_SAMPLE_RAW)
        cursor_take(&cursor, cursor_u32(&cursor));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&cursor, attributes->branch_sample_type);
    parse_user_state(&cursor, attributes, sample);

    sample->kernel_stack = context_in(chain, PERF_CONTEXT_KERNEL);
    if (!register_in(sample->registers.known, RSP))
        sample->user_chain = context_in(chain, PERF_CONTEXT_USER);
    unsigned mode = perf_file_header_of(record).misc & PERF_RECORD_MISC_CPUMODE_MASK;
    use_address(sample, address, mode == PERF_RECORD_MISC_USER);
    return !cursor.failed;
}

uint64_t perf_layout_time_of(const struct perf_file *file, struct bytes record)
{
    const uint64_t after_time =
        PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    const struct perf_event_attr *attributes = &file->events.items[0].attributes;
    uint64_t last = record.size / WORD - 1;
    size_t number = attributes->sample_type & PERF_SAMPLE_IDENTIFIER
                        ? map_get(&file->event_by_id, word_at(record, last)).id
                        : 0;
    if (number)
        attributes = &file->events.items[number - 1].attributes;
    return attributes->sample_id_all && attributes->sample_type & PERF_SAMPLE_TIME
               ? word_at(record, last - count_of(attributes->sample_type, after_time))
               : 0;
}
