#include "asmtext/token.h"

#include <limits.h>
#include <stdint.h>
#include <strings.h>

static char lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* Most statements meet several long lists, so libc skips to where the word's last letter occurs. */
bool excerpt_is_among(struct excerpt excerpt, const char *words)
{
    if (!excerpt.length)
        return false;
    char last = lower_case(excerpt_end(excerpt)[-1]);
    for (const char *end = words; last && (end = strchr(end, last));) {
        if (*++end != ' ' || (size_t)(end - words) < excerpt.length)
            continue;
        const char *start = end - excerpt.length;
        if ((start == words || start[-1] == ' ') && !memchr(start, ' ', excerpt.length) &&
            strncasecmp(start, excerpt.chars, excerpt.length) == 0)
            return true;
    }
    return false;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_word(char c)
{
    return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_' || c == '.' || c & 0x80;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

static const char *after_word(const char *at, const char *end)
{
    while (at < end && (starts_word(*at) || is_digit(*at) || *at == '$'))
        at++;
    return at;
}

static const char *after_line_ending(const char *at, const char *end)
{
    return at + (at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

/* A string that lacks its closing quote ends with its line. */
static const char *after_string(const char *at, const char *end)
{
    for (at++; at < end && !ends_line(*at); at++) {
        if (*at == '"')
            return at + 1;
        at += *at == '\\' && at + 1 < end && !ends_line(at[1]);
    }
    return at;
}

/* 'c, 'c' or '\n' */
static const char *after_character(const char *at, const char *end)
{
    at++;
    at += at < end && *at == '\\';
    at += at < end && !ends_line(*at);
    return at + (at < end && *at == '\'');
}

/* The end of the space that starts at `at`, or `at` itself. */
static const char *after_space(const char *at, const char *end)
{
    char next = at + 1 < end ? at[1] : '\0';
    if (*at == '#' || (*at == '/' && next == '/')) {
        while (at < end && !ends_line(*at))
            at++;
    } else if (*at == '/' && next == '*') {
        const char *close = memmem(at + 2, end - at - 2, "*/", 2);
        at = close ? close + 2 : end;
    } else if (*at == '\\' && ends_line(next)) {
        at = after_line_ending(at + 1, end);
    } else {
        while (at < end && is_blank(*at))
            at++;
    }
    return at;
}

static enum token_kind scan(const char *at, const char *end, const char **after)
{
    if (starts_word(*at) || is_digit(*at)) {
        *after = after_word(at, end);
        return is_digit(*at) ? TOKEN_NUMBER : TOKEN_WORD;
    }
    if (ends_line(*at) || *at == ';') {
        *after = after_line_ending(at, end);
        return TOKEN_SEPARATOR;
    }
    if ((*at == '%' || *at == '@') && at + 1 < end && starts_word(at[1])) {
        *after = after_word(at + 1, end);
        return *at == '%' ? TOKEN_REGISTER : TOKEN_MODIFIER;
    }
    if (*at == '"' || *at == '\'') {
        *after = *at == '"' ? after_string(at, end) : after_character(at, end);
        return *at == '"' ? TOKEN_STRING : TOKEN_NUMBER;
    }
    *after = after_space(at, end);
    if (*after > at)
        return TOKEN_SPACE;
    *after = at + 1;
    return TOKEN_OTHER;
}

struct token token_take(struct excerpt *rest)
{
    const char *start = rest->chars, *end = excerpt_end(*rest), *after = start;
    enum token_kind kind = rest->length ? scan(start, end, &after) : TOKEN_NONE;
    *rest = excerpt_between(after, end);
    return (struct token){kind, excerpt_between(start, after)};
}

struct token token_take_solid(struct excerpt *rest)
{
    struct token token;
    do
        token = token_take(rest);
    while (token.kind == TOKEN_SPACE);
    return token;
}

struct excerpt token_unquoted(struct token token)
{
    if (token.kind != TOKEN_STRING)
        return token.text;
    const char *end = excerpt_end(token.text);
    return excerpt_between(token.text.chars + 1, end - (token.text.length > 1 && end[-1] == '"'));
}

bool token_decimal(struct token token, unsigned *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < token.text.length; i++) {
        if (!is_digit(token.text.chars[i]))
            return false;
        sum = 10 * sum + (token.text.chars[i] - '0');
        if (sum > UINT_MAX)
            return false;
    }
    *value = sum;
    return token.kind == TOKEN_NUMBER;
}
