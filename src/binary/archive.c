#include "binary/archive.h"

#include "base/text.h"

#include <ar.h>
#include <ctype.h>

#define FIELD(header, field)                                                                       \
    ((struct bytes){(const uint8_t *)(header)->field, sizeof(header)->field})

static bool read_decimal(struct bytes field, uint64_t *value)
{
    size_t i = 0;
    for (*value = 0; i < field.size && isdigit(field.data[i]); i++)
        *value = *value * 10 + (field.data[i] - '0');
    return i > 0;
}

static struct bytes trim_name(struct bytes name)
{
    const uint8_t *newline = name.size ? memchr(name.data, '\n', name.size) : NULL;
    if (newline)
        name.size = newline - name.data;
    while (name.size && name.data[name.size - 1] == ' ')
        name.size--;
    name.size -= name.size && name.data[name.size - 1] == '/';
    return name;
}

/* A long name is `/OFFSET` in GNU's table of names, or `#1/LENGTH` before BSD's content. */
static void add_member(struct archive *archive, struct bytes name, struct bytes content,
                       struct bytes long_names)
{
    enum { NAME_LIMIT = 4096 };
    uint64_t number;
    if (bytes_start_with(name, "/") && read_decimal(bytes_slice(name, 1, name.size), &number)) {
        name = bytes_slice(long_names, number, NAME_LIMIT);
    } else if (bytes_start_with(name, "#1/") &&
               read_decimal(bytes_slice(name, 3, name.size), &number)) {
        name = bytes_slice(content, 0, number < NAME_LIMIT ? number : NAME_LIMIT);
        content = bytes_slice(content, number, content.size);
    }
    name = trim_name(name);
    if (!bytes_start_with(name, "__.SYMDEF"))
        vector_push(&archive->members,
                    {arena_copy(&archive->arena, name.data, name.size), content});
}

struct error *archive_read(struct archive *archive, struct bytes file, const char *path)
{
    struct cursor cursor = cursor_over(file);
    struct bytes long_names = {0};
    archive->thin = bytes_start_with(cursor_take(&cursor, SARMAG), "!<thin>");
    while (cursor_left(&cursor)) {
        size_t offset = cursor.offset;
        const struct ar_hdr *header = (const void *)cursor_take(&cursor, sizeof *header).data;
        uint64_t size;
        if (cursor.failed || !bytes_start_with(FIELD(header, ar_fmag), ARFMAG) ||
            !read_decimal(FIELD(header, ar_size), &size))
            return error_new("%s is cut short or damaged at byte %zu", path, offset);

        struct bytes name = FIELD(header, ar_name);
        bool is_table = name.data[0] == '/' && !isdigit(name.data[1]);
        struct bytes content = cursor_take(&cursor, archive->thin && !is_table ? 0 : size);
        if (cursor.failed)
            return error_new("%s is cut short within the member at byte %zu", path, offset);
        cursor_take(&cursor, cursor_left(&cursor) ? cursor.offset % 2 : 0);
        if (bytes_start_with(name, "//"))
            long_names = content;
        else if (!is_table)
            add_member(archive, name, content, long_names);
    }
    return NULL;
}

void archive_deinit(struct archive *archive)
{
    vector_deinit(&archive->members);
    arena_deinit(&archive->arena);
}
