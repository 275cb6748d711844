#include "binary/go_table.h"

#include "binary/sections.h"

struct go_table {
    uint64_t function_count;
    link_addr text_start;
    struct bytes names;
    struct bytes functions; /* Rows, one more than there are functions; then their records. */
};

struct go_row {
    link_addr entry;
    uint32_t record; /* An offset in `functions`. */
};

enum { ROW_SIZE = 2 * sizeof(uint32_t) };

static bool read_table(const struct image *image, struct go_table *table)
{
    static const uint32_t magic_of_1_18 = 0xfffffff0, magic_of_1_20 = 0xfffffff1;
    struct section section;
    if (!section_named(image, ".gopclntab", &section) &&
        !section_named(image, ".data.rel.ro.gopclntab", &section))
        return false;

    struct bytes bytes = section_bytes(&section);
    struct cursor cursor = cursor_over(bytes);
    uint32_t magic = cursor_u32(&cursor);
    cursor_u32(&cursor); /* The sizes of an instruction and a pointer. */
    table->function_count = cursor_u64(&cursor);
    cursor_u64(&cursor); /* The number of files. */
    table->text_start = cursor_u64(&cursor);
    table->names = bytes_slice(bytes, cursor_u64(&cursor), UINT64_MAX);
    cursor_take(&cursor, 3 * sizeof(uint64_t)); /* Where units, files and lines are. */
    table->functions = bytes_slice(bytes, cursor_u64(&cursor), UINT64_MAX);
    return (magic == magic_of_1_18 || magic == magic_of_1_20) &&
           table->function_count < table->functions.size / ROW_SIZE &&
           image_code_at(image, table->text_start).size;
}

static struct go_row row_at(const struct go_table *table, uint64_t index)
{
    struct cursor cursor = cursor_over(bytes_slice(table->functions, index * ROW_SIZE, ROW_SIZE));
    struct go_row row = {table->text_start + cursor_u32(&cursor)};
    row.record = cursor_u32(&cursor);
    return row;
}

static const char *name_of(const struct go_table *table, struct go_row row)
{
    struct cursor record = cursor_over(bytes_slice(table->functions, row.record, UINT64_MAX));
    cursor_u32(&record); /* The entry again. */
    struct cursor name = cursor_over(bytes_slice(table->names, cursor_u32(&record), UINT64_MAX));
    return record.failed ? "" : cursor_string(&name);
}

struct span go_table_code(const struct image *image)
{
    struct go_table table;
    if (!read_table(image, &table))
        return (struct span){0};
    return (struct span){table.text_start, row_at(&table, table.function_count).entry};
}

/*
 * The table has no sizes, and the linker fills the room between functions with int3. The last
 * instruction may end in that byte too, if it is a short jump.
 */
static uint64_t size_without_padding(struct bytes code)
{
    enum { INT3 = 0xcc, SHORT_JUMP = 0xeb };
    size_t size = code.size;
    while (size > 1 && code.data[size - 1] == INT3)
        size--;
    return size + (size < code.size && code.data[size - 1] == SHORT_JUMP);
}

bool go_table_add_symbols(const struct image *image, struct symbols *symbols)
{
    struct go_table table;
    if (!read_table(image, &table))
        return false;
    for (uint64_t i = 0; i < table.function_count; i++) {
        struct go_row row = row_at(&table, i);
        link_addr next = row_at(&table, i + 1).entry;
        if (next < row.entry)
            break;
        struct bytes code = bytes_slice(image_code_at(image, row.entry), 0, next - row.entry);
        const char *name = name_of(&table, row);
        if (*name && code.size)
            vector_push(&symbols->all,
                        {row.entry, size_without_padding(code), name, .kind = SYMBOL_FUNCTION});
    }
    return table.function_count;
}
