#include "code/constants.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SHOWN_LENGTH = 60,
    /* Fewer printable bytes in a row occur by chance in tables of numbers. */
    UNTERMINATED_MINIMUM = 6,
};

static const char *escape_of(uint8_t byte)
{
    static const char *const escapes[] = {
        ['\t'] = "\\t",   ['\n'] = "\\n", ['\r'] = "\\r",
        ['\033'] = "\\e", ['"'] = "\\\"", ['\\'] = "\\\\",
    };
    return byte < ARRAY_LENGTH(escapes) ? escapes[byte] : NULL;
}

static size_t printable_length(struct bytes bytes)
{
    size_t length = 0;
    while (
        length < bytes.size && length < SHOWN_LENGTH &&
        (escape_of(bytes.data[length]) || (bytes.data[length] >= ' ' && bytes.data[length] <= '~')))
        length++;
    return length;
}

static bool add_string(struct bytes bytes, size_t length, bool is_whole, struct text *out)
{
    if (length < (is_whole ? 1 : UNTERMINATED_MINIMUM))
        return false;
    text_add_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        if (escape_of(bytes.data[i]))
            text_add(out, escape_of(bytes.data[i]));
        else
            text_add_char(out, (char)bytes.data[i]);
    }
    text_add(out, is_whole ? "\"" : "\"...");
    return true;
}

bool constant_as_string(struct bytes bytes, struct text *out)
{
    size_t length = printable_length(bytes);
    /* One letter and more zeros is as likely a small integer. */
    bool lone = length == 1 && bytes.size > 3 && !bytes.data[2] && !bytes.data[3];
    return !lone && add_string(bytes, length, length < bytes.size && !bytes.data[length], out);
}

bool constant_as_counted_string(struct bytes bytes, struct text *out)
{
    size_t length = printable_length(bytes);
    return add_string(bytes, length, length == bytes.size, out);
}

static long double float_in(struct bytes bytes)
{
    union {
        float single;
        double twice;
        long double extended;
    } value = {.extended = 0};
    memcpy(&value, bytes.data, bytes.size);
    return bytes.size == sizeof(float)    ? value.single
           : bytes.size == sizeof(double) ? value.twice
                                          : value.extended;
}

/* The shortest spelling that reads back as the same number. */
static void add_float(struct bytes bytes, struct text *out)
{
    long double value = float_in(bytes);
    char digits[64];
    for (int precision = FLT_DIG; precision <= LDBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*Lg", precision, value);
        long double back = bytes.size == sizeof(float)    ? strtof(digits, NULL)
                           : bytes.size == sizeof(double) ? strtod(digits, NULL)
                                                          : strtold(digits, NULL);
        if (back == value)
            break;
    }
    text_add(out, digits);
    if (!strpbrk(digits, ".ein"))
        text_add(out, ".0");
}

/* Float instructions also move masks and integers, which read as NaNs or as tiny numbers. */
static bool are_plain_floats(struct bytes bytes, unsigned size)
{
    long double least = size == sizeof(float)    ? FLT_MIN
                        : size == sizeof(double) ? DBL_MIN
                                                 : LDBL_MIN;
    for (size_t at = 0; at < bytes.size; at += size) {
        long double value = float_in(bytes_slice(bytes, at, size));
        if (isnan(value) || (value != 0 && fabsl(value) < least))
            return false;
    }
    return true;
}

void constant_as_numbers(struct bytes bytes, unsigned float_size, struct text *out)
{
    bool floats = float_size && bytes.size % float_size == 0 && are_plain_floats(bytes, float_size);
    size_t size = floats                          ? float_size
                  : bytes.size < sizeof(uint64_t) ? bytes.size
                                                  : sizeof(uint64_t);
    size_t count = (bytes.size + size - 1) / size;
    bool all_equal = memcmp(bytes.data, bytes.data + size, bytes.size - size) == 0;

    text_add(out, count > 1 ? "{" : "");
    for (size_t i = 0; i < (all_equal ? 1 : count); i++) {
        struct bytes element = bytes_slice(bytes, i * size, size);
        struct cursor cursor = cursor_over(element);
        text_add(out, i ? ", " : "");
        if (floats)
            add_float(element, out);
        else
            text_add_format(out, "0x%" PRIx64, cursor_unsigned(&cursor, element.size));
    }
    if (count > 1 && all_equal)
        text_add_format(out, " x %zu", count);
    text_add(out, count > 1 ? "}" : "");
}
