#include "sample/jit_dump.h"

#include "base/text.h"

#include <ctype.h>
#include <elf.h>
#include <inttypes.h>
#include <sys/param.h>

enum { MAGIC = 0x4a695444, HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, USES_PROCESSOR_CLOCK = 1 };
enum { MOST_PADDING = 7 };
enum { RECORD_LOAD, RECORD_MOVE, RECORD_LINES, RECORD_CLOSE };

/*
 * V8 adds the size of an ELF header to the addresses of its lines, to suit the files that
 * `perf inject` makes. It is known by what it puts in the header's padding.
 */
#define V8_PADDING 0xdeadbeef

/* Gives its size, as read_record does, or 0 if it cannot be read yet. */
static size_t read_header(struct jit_dump *dump, struct bytes bytes)
{
    if (bytes.size < HEADER_SIZE)
        return 0;
    struct cursor cursor = cursor_over(bytes);
    uint32_t magic = cursor_u32(&cursor);
    cursor_u32(&cursor); /* The version: runtimes write 1 or 2 for the same layout. */
    uint32_t size = cursor_u32(&cursor), machine = cursor_u32(&cursor);
    dump->line_bias = cursor_u32(&cursor) == V8_PADDING ? sizeof(Elf64_Ehdr) : 0;
    cursor_take(&cursor, sizeof(uint32_t) + sizeof(uint64_t)); /* The process and the date. */
    if (cursor_u64(&cursor) & USES_PROCESSOR_CLOCK)
        dump->shares_clock = false;
    if (magic != MAGIC || size < HEADER_SIZE || machine != EM_X86_64)
        dump->fault = "is no jitdump of x86-64 code";
    return dump->fault || size > bytes.size ? 0 : size;
}

static int compare_lines(const void *left, const void *right)
{
    const struct jit_line *a = left, *b = right;
    return COMPARE(a->offset, b->offset) ?: COMPARE(b->line, a->line);
}

static const char *take_path(struct cursor *cursor)
{
    const char *path = cursor_string(cursor);
    for (const char *at = path; *at; at++)
        cursor->failed |= iscntrl((unsigned char)*at) != 0;
    return path;
}

/* Node.js 20 writes stray bytes for some paths, NULs among them. That spoils only the one table. */
static void read_lines(struct jit_dump *dump, struct cursor cursor)
{
    dump->lines_address = cursor_u64(&cursor);
    dump->lines.count = 0;
    const char *file = "";
    for (uint64_t count = cursor_u64(&cursor); count && !cursor.failed; count--) {
        uint64_t offset = cursor_u64(&cursor) - dump->lines_address - dump->line_bias;
        uint32_t line = cursor_u32(&cursor);
        cursor_u32(&cursor); /* The column. */
        const char *named = take_path(&cursor);
        if (!string_equals(named, file))
            file = arena_string(&dump->table.arena, named);
        vector_push(&dump->lines, {offset, file, line});
    }
    if (cursor.failed || cursor_left(&cursor) > MOST_PADDING) {
        dump->lines.count = 0;
        dump->spoilt_tables++;
    }
    vector_sort(&dump->lines, compare_lines);
}

static void add_function(struct jit_dump *dump, const struct jit_function *function, uint64_t index)
{
    map_slot(&dump->by_index, index)->pointer = jit_table_add(&dump->table, function);
}

static void read_load(struct jit_dump *dump, struct cursor *cursor, uint64_t time)
{
    struct jit_function function = {.time = time};
    cursor_take(cursor, 2 * sizeof(uint64_t)); /* The process, the thread and the mapping. */
    function.start.value = cursor_u64(cursor);
    function.size = cursor_u64(cursor);
    uint64_t index = cursor_u64(cursor);
    const char *name = cursor_string(cursor);
    struct bytes code = cursor_take(cursor, function.size);
    cursor->failed |= function.size > JIT_FUNCTION_LIMIT || function.start.value > INT64_MAX;
    if (cursor->failed)
        return;

    struct arena *arena = &dump->table.arena;
    function.name = arena_string(arena, name);
    function.code = (struct bytes){arena_copy(arena, code.data, code.size), code.size};
    if (dump->lines.count && dump->lines_address == function.start.value) {
        function.line_count = dump->lines.count;
        function.lines =
            arena_copy(arena, dump->lines.items, dump->lines.count * sizeof *function.lines);
        dump->lines.count = 0;
    }
    add_function(dump, &function, index);
}

static void read_move(struct jit_dump *dump, struct cursor *cursor, uint64_t time)
{
    cursor_take(cursor, 3 * sizeof(uint64_t)); /* As in a load, and then the old address. */
    uint64_t start = cursor_u64(cursor);
    cursor_u64(cursor); /* The size, which cannot change. */
    uint64_t index = cursor_u64(cursor);
    const struct jit_function *old = map_get(&dump->by_index, index).pointer;
    cursor->failed |= start > INT64_MAX;
    if (cursor->failed || !old)
        return;
    struct jit_function moved = *old;
    moved.start.value = start;
    moved.time = time;
    add_function(dump, &moved, index);
}

static size_t read_record(struct jit_dump *dump, struct bytes bytes)
{
    struct cursor cursor = cursor_over(bytes);
    uint32_t kind = cursor_u32(&cursor), size = cursor_u32(&cursor);
    uint64_t time = cursor_u64(&cursor);
    if (cursor.failed || size > bytes.size)
        return 0;
    time = dump->shares_clock ? time : 0;
    cursor = cursor_over(bytes_slice(bytes, 0, size));
    cursor_take(&cursor, RECORD_HEADER_SIZE);
    if (kind == RECORD_LOAD)
        read_load(dump, &cursor, time);
    else if (kind == RECORD_MOVE)
        read_move(dump, &cursor, time);
    else if (kind == RECORD_LINES)
        read_lines(dump, cursor);
    if (cursor.failed) {
        dump->fault = "has a damaged record";
        return 0;
    }
    dump->latest_time = kind == RECORD_CLOSE ? UINT64_MAX : MAX(dump->latest_time, time);
    return size;
}

size_t jit_dump_read(struct jit_dump *dump, struct bytes bytes, bool are_last)
{
    size_t used = 0;
    for (size_t size = 1; size && !dump->fault; used += size, dump->offset += size) {
        struct bytes rest = bytes_slice(bytes, used, SIZE_MAX);
        size = dump->offset ? read_record(dump, rest) : read_header(dump, rest);
    }
    if (are_last && used < bytes.size && !dump->fault)
        dump->fault = "is cut short";
    return dump->fault ? bytes.size : used;
}

void jit_dump_add_warnings(const struct jit_dump *dump, const char *path, struct warnings *warnings)
{
    if (dump->fault)
        warnings_add(warnings,
                     "%s %s at byte %" PRIu64 ", so later code may have no name, or a former one",
                     path, dump->fault, dump->offset);
    if (dump->spoilt_tables)
        warnings_add(warnings,
                     "%s has malformed tables of source lines (%" PRIu64
                     "), so some functions have no lines",
                     path, dump->spoilt_tables);
    if (!dump->shares_clock && dump->table.count)
        warnings_add(warnings,
                     "%s is dated by another clock than the samples, so code at a reused address "
                     "has its last name; perf record needs -k mono",
                     path);
}

void jit_dump_deinit(struct jit_dump *dump)
{
    jit_table_deinit(&dump->table);
    map_deinit(&dump->by_index);
    vector_deinit(&dump->lines);
}
