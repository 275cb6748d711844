#include "code/type_list.h"

/* Writes a list of types with spaces only between words, and `const` after what it qualifies. */
struct speller {
    struct text *out;
    VECTOR(size_t) waiting; /* For each `const` that is not written yet, its depth of brackets. */
    size_t depth;
};

static char last_character(const struct text *text)
{
    return text->length ? text->chars[text->length - 1] : ',';
}

static bool text_ends_with(struct text *text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text->length >= length &&
           string_equals(text_string(text) + text->length - length, suffix);
}

static void add_word(struct text *out, const char *word, size_t length)
{
    if (is_word_character(last_character(out)))
        text_add_char(out, ' ');
    text_add_bytes(out, word, length);
}

static void end_base_type(struct speller *speller)
{
    if (speller->waiting.count && *vector_last(&speller->waiting) == speller->depth) {
        speller->waiting.count--;
        add_word(speller->out, "const", strlen("const"));
    }
}

static void spell_word(struct speller *speller, struct phrase word, bool opens_call)
{
    struct text *out = speller->out;
    /* D's `const(char)` stays as it is. */
    if (phrase_equals(word, "const") && strchr(",(<", last_character(out)) && !opens_call) {
        vector_push(&speller->waiting, speller->depth);
    } else if (phrase_equals(word, "string") && text_ends_with(out, "std::")) {
        text_add(out, "basic_string<char>");
    } else if (!phrase_equals(word, "int") ||
               !(text_ends_with(out, "unsigned") || text_ends_with(out, "long") ||
                 text_ends_with(out, "short"))) {
        add_word(out, word.start, phrase_length(word));
    }
}

static void spell_sign(struct speller *speller, char sign)
{
    if (strchr("*&,()[>", sign))
        end_base_type(speller);
    speller->depth += sign == '<' || sign == '(';
    speller->depth -= speller->depth && (sign == '>' || sign == ')');
    text_add_char(speller->out, sign);
}

/* Go calls the instance for `int` that for `go.shape.int`, and before 1.20 `go.shape.int_0`. */
static const char go_shape[] = "go.shape.";

static struct phrase without_position(struct phrase word)
{
    const char *mark = memrchr(word.start, '_', phrase_length(word));
    if (mark && mark + 1 + strspn(mark + 1, "0123456789") == word.end)
        word.end = mark;
    return word;
}

static const char *spell(struct phrase list, struct text *out)
{
    struct speller speller = {.out = out};
    bool in_shape = false;
    for (const char *at = list.start; at < list.end;) {
        if (at + strlen(go_shape) <= list.end && string_starts_with(at, go_shape)) {
            in_shape = true;
            at += strlen(go_shape);
            continue;
        }
        struct phrase word = {at, word_end(at, list.end)};
        if (phrase_length(word))
            spell_word(&speller, in_shape ? without_position(word) : word,
                       word.end < list.end && *word.end == '(');
        else if (*at != ' ')
            spell_sign(&speller, *at);
        at += phrase_length(word) ?: 1;
    }
    end_base_type(&speller);
    vector_deinit(&speller.waiting);
    return text_string(out);
}

/* The length of the word or sign at `at`. */
static size_t token_length(const char *at)
{
    size_t length = 0;
    while (is_word_character(at[length]))
        length++;
    return length ?: *at != '\0';
}

/* The `>` that closes the arguments that `at` lies in, or the end. */
static const char *arguments_end(const char *at)
{
    for (size_t depth = 0; *at && (depth || *at != '>'); at++)
        depth += (*at == '<') - (*at == '>');
    return at;
}

static bool starts_default_arguments(const char *at)
{
    static const char *const defaults[] = {",std::allocator<", ",std::char_traits<", ",std::less<",
                                           ",std::hash<", ",std::default_delete<"};
    array_each (argument, defaults)
        if (string_starts_with(at, *argument))
            return true;
    return false;
}

static bool matches_loosely(const char *typed, const char *printed)
{
    static const char anonymous[] = "(anonymous namespace)::";
    while (*typed || *printed) {
        size_t length = token_length(printed);
        if (length == token_length(typed) && memcmp(typed, printed, length) == 0) {
            typed += length;
            printed += length;
        } else if (is_word_character(*printed) && string_starts_with(printed + length, "::")) {
            printed += length + strlen("::");
        } else if (string_starts_with(printed, anonymous)) {
            printed += strlen(anonymous);
        } else if ((*typed == '>' || !*typed) && starts_default_arguments(printed)) {
            printed = arguments_end(printed);
        } else {
            return false;
        }
    }
    return true;
}

enum match type_list_match(struct phrase typed, struct phrase printed)
{
    CLEANUP(text_deinit) struct text typed_text = {0};
    CLEANUP(text_deinit) struct text printed_text = {0};
    const char *wanted = spell(typed, &typed_text), *found = spell(printed, &printed_text);
    if (string_equals(wanted, found) || (!*found && string_equals(wanted, "void")))
        return MATCH_WHOLE;
    return matches_loosely(wanted, found) ? MATCH_TAIL : MATCH_NONE;
}
