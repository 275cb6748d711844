#include "view/display.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

enum { BYTE_ESCAPE_WIDTH = sizeof "\\x1b" - 1, CODE_ESCAPE_WIDTH = sizeof "\\u202e" - 1 };

struct glyph {
    enum { GLYPH_ITSELF, GLYPH_BYTE_ESCAPE, GLYPH_CODE_ESCAPE } form;
    uint32_t code;
    size_t size, width;
};

size_t display_decode(const char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t first = bytes[0];
    *code = first;
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first >= 0xf8 || length > size)
        return 0;
    *code = first & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* Loaded on first use, as most runs show nothing but ASCII. */
static locale_t unicode_locale;

static void load_unicode_locale(void)
{
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static size_t code_width(uint32_t code)
{
    /* Line drawing fills the gutter of every listing, and a change of locale is slow. */
    if (code >= 0x2500 && code <= 0x257f)
        return 1;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode_locale);
    locale_t previous = uselocale(unicode_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : width;
}

/* C1 controls, line separators, and the characters that Unicode calls Bidi_Control. */
static bool is_dangerous(uint32_t code)
{
    return code < 0xa0 || code == 0x061c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~';
}

static size_t plain_prefix(const char *bytes, size_t size)
{
    /* Eight at a time: taking a space from a byte, or adding 1, sets the top bit of any other. */
    static const uint64_t ones = 0x0101010101010101;
    size_t length = 0;
    for (uint64_t word; size - length >= sizeof word; length += sizeof word) {
        memcpy(&word, bytes + length, sizeof word);
        if (((word - ones * ' ') | (word + ones)) & ones * 0x80)
            break;
    }
    while (length < size && is_plain(bytes[length]))
        length++;
    return length;
}

static struct glyph glyph_at(const char *bytes, size_t size)
{
    if (is_plain(*bytes))
        return (struct glyph){GLYPH_ITSELF, *bytes, 1, 1};
    uint32_t code;
    size_t length = display_decode(bytes, size, &code);
    if (length <= 1)
        return (struct glyph){GLYPH_BYTE_ESCAPE, (uint8_t)*bytes, 1, BYTE_ESCAPE_WIDTH};
    if (is_dangerous(code))
        return (struct glyph){GLYPH_CODE_ESCAPE, code, length, CODE_ESCAPE_WIDTH};
    return (struct glyph){GLYPH_ITSELF, code, length, code_width(code)};
}

size_t display_width_of_bytes(const char *bytes, size_t size)
{
    size_t width = plain_prefix(bytes, size);
    for (size_t at = width; at < size;) {
        struct glyph glyph = glyph_at(bytes + at, size - at);
        at += glyph.size;
        width += glyph.width;
    }
    return width;
}

size_t display_width(const char *string)
{
    return display_width_of_bytes(string, strlen(string));
}

size_t display_fitting(const char *bytes, size_t size, size_t columns)
{
    size_t at = 0;
    while (at < size) {
        struct glyph glyph = glyph_at(bytes + at, size - at);
        if (glyph.width > columns)
            break;
        columns -= glyph.width;
        at += glyph.size;
    }
    return at;
}

size_t display_add(struct text *out, const char *bytes, size_t size)
{
    size_t width = plain_prefix(bytes, size);
    text_add_bytes(out, bytes, width);
    for (size_t at = width; at < size;) {
        struct glyph glyph = glyph_at(bytes + at, size - at);
        if (glyph.form == GLYPH_ITSELF) {
            text_add_bytes(out, bytes + at, glyph.size);
        } else {
            text_add(out, glyph.form == GLYPH_BYTE_ESCAPE ? "\\x" : "\\u");
            text_add_hex(out, glyph.code, glyph.width - 2);
        }
        at += glyph.size;
        width += glyph.width;
    }
    return width;
}

size_t display_add_cut(struct text *out, const char *bytes, size_t size, size_t columns,
                       const char *ellipsis)
{
    if (size <= columns / BYTE_ESCAPE_WIDTH || display_fitting(bytes, size, columns) == size)
        return display_add(out, bytes, size);
    if (display_width(ellipsis) > columns)
        ellipsis = "";
    size_t kept = display_fitting(bytes, size, columns - display_width(ellipsis));
    size_t width = display_add(out, bytes, kept);
    return width + display_add(out, ellipsis, strlen(ellipsis));
}
