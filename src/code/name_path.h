/*
 * A function's name, taken apart into the components between its `::`, `.` or `/`.
 *
 * One grammar covers C++, Rust, D and Go, as demanglers print them and as people type them. Any
 * text parses. A path points into its text, and takes time and memory in proportion to it.
 */
#pragma once

#include "base/text.h"
#include "base/vector.h"

/* Part of a string. `start` is NULL if the part is absent, which is not the same as empty. */
struct phrase {
    const char *start, *end;
};

struct name_component {
    struct phrase identifier; /* `push_back`, `operator<<`, `{closure#0}`; `T` for Go's `(*T)`. */
    struct phrase generics;   /* Inside `<>`, `::<>`, `!()` or `[]`. */
    struct phrase parameters; /* Inside `()`. */
    struct phrase qualifiers; /* After the parameters: `const &`. */
    const char *separator;    /* The one before it. */
    bool optional;            /* Source code does not spell it: `(anonymous namespace)`. */
};

/* Rust's `<Point as Display>::fmt` reads as `Point::fmt` or as `Display::fmt`. */
enum name_reading { READING_TYPE, READING_TRAIT };

struct name_path {
    VECTOR(struct name_component) components;
    bool has_trait; /* The two readings differ. */
    bool rooted;    /* It begins with `::`. */
    bool forwards;  /* It names a thunk or a PLT stub, and not the function behind that. */
};

/* Fills an empty path. */
void name_path_parse(struct name_path *path, const char *name, enum name_reading reading);
void name_path_deinit(struct name_path *path);

/* Appends the identifiers from component `first` on, with their separators. */
void name_path_add_plain(const struct name_path *path, size_t first, struct text *out);

static inline size_t phrase_length(struct phrase phrase)
{
    return phrase.end - phrase.start;
}

static inline bool phrase_equals(struct phrase phrase, const char *string)
{
    return phrase_length(phrase) == strlen(string) &&
           memcmp(phrase.start, string, phrase_length(phrase)) == 0;
}

static inline bool is_word_character(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_';
}

/* The end of the letters, digits and underscores at `at`. */
static inline const char *word_end(const char *at, const char *end)
{
    while (at < end && is_word_character(*at))
        at++;
    return at;
}
