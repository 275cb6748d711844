#include "code/name_path.h"

enum { DEEPEST_QUALIFIED_TYPE = 16 };

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0;
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

static struct phrase trimmed(const char *start, const char *end)
{
    start = skip_spaces(start, end);
    while (end > start && end[-1] == ' ')
        end--;
    return (struct phrase){start, end};
}

static bool is_operator(const char *at, const char *end)
{
    return starts_with(at, end, "operator") && word_end(at, end) == at + strlen("operator");
}

/* The end of `operator<<=` and its like, or NULL if the operator is spelt with words. */
static const char *operator_sign_end(const char *at, const char *end)
{
    /* Each comes before those that it begins with. */
    static const char *const signs[] = {
        "()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||", "++", "--",  "->",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "<",
        ">",  "+",  "-",   "*",   "/",   "%",   "&",  "|",  "^",  "~",  "!",  "=",  ",",
    };
    at = skip_spaces(at + strlen("operator"), end);
    array_each (sign, signs)
        if (starts_with(at, end, *sign))
            return at + strlen(*sign);
    return NULL;
}

/* The bracket that closes the one at `at`, or `end`. Within other brackets, `<` may be "less". */
static const char *closing_bracket(const char *at, const char *end)
{
    size_t angles = 0, others = 0;
    for (const char *first = at; at < end; at++) {
        if (*at == '(' || *at == '[' || *at == '{') {
            others++;
        } else if (*at == ')' || *at == ']' || *at == '}') {
            others -= others > 0;
        } else if (others) {
            continue;
        } else if (*at == '<') {
            angles++;
        } else if (*at == '>' && at[-1] != '-') {
            angles--;
        } else if (at > first && at[-1] == ':' && is_operator(at, end)) {
            at = (operator_sign_end(at, end) ?: at + 1) - 1;
        }
        if (!angles && !others)
            break;
    }
    return at;
}

static bool opens_group(char character)
{
    return character == '(' || character == '[' || character == '{' || character == '<';
}

/* Steps over the group at `*at`, and gives what is inside. */
static struct phrase take_group(const char **at, const char *end)
{
    struct phrase inside = {*at + 1, closing_bracket(*at, end)};
    *at = inside.end + (inside.end < end);
    return inside;
}

/* Where `word` stands outside all brackets, or NULL. */
static const char *find_outside_groups(struct phrase phrase, const char *word)
{
    for (const char *at = phrase.start; at < phrase.end;) {
        if (starts_with(at, phrase.end, word))
            return at;
        if (opens_group(*at))
            take_group(&at, phrase.end);
        else
            at++;
    }
    return NULL;
}

static const char *separator_at(const char *at, const char *end)
{
    return starts_with(at, end, "::") ? "::" : *at == '.' ? "." : *at == '/' ? "/" : NULL;
}

static const char *identifier_end(const char *at, const char *end)
{
    if (at < end && opens_group(*at)) {
        take_group(&at, end);
        return at;
    }
    if (is_operator(at, end)) {
        /* `operator new[]`, or a conversion such as `operator std::vector<int>`. */
        const char *sign_end = operator_sign_end(at, end);
        if (sign_end)
            return sign_end;
        if (starts_with(at, end, "operator ")) {
            const char *stop = find_outside_groups((struct phrase){at, end}, "(") ?: end;
            return find_outside_groups((struct phrase){at, stop}, "[abi:") ?: stop;
        }
    }
    while (at < end && !opens_group(*at) && *at != '!' && !separator_at(at, end))
        at++;
    return at;
}

/* Reads all that follows an identifier, up to the next separator. */
static const char *parse_decorations(struct name_component *component, const char *at,
                                     const char *end)
{
    while (at < end) {
        if (starts_with(at, end, "::<") && !starts_with(at, end, "::<impl ")) {
            at += strlen("::");
        } else if (separator_at(at, end)) {
            break;
        } else if (starts_with(at, end, "[abi:")) {
            take_group(&at, end);
        } else if (*at == '!') {
            /* D lets a single argument go without parentheses: `scan!ulong`. */
            if (starts_with(++at, end, "(")) {
                component->generics = take_group(&at, end);
            } else {
                component->generics = (struct phrase){at, word_end(at, end)};
                at = component->generics.end;
            }
        } else if (*at == '(' && !component->parameters.start) {
            component->parameters = take_group(&at, end);
        } else if (opens_group(*at) && !component->parameters.start) {
            component->generics = take_group(&at, end);
        } else if (*at == ' ') {
            at++;
        } else {
            component->qualifiers.start = component->qualifiers.start ?: at;
            if (opens_group(*at))
                take_group(&at, end);
            else
                at++;
            component->qualifiers.end = at;
        }
    }
    return at;
}

/* D's `scan!(ulong).scan` is a template and its one member, which the source names once. */
static void join_eponymous(struct name_component *outer, struct name_component *inner)
{
    size_t length = phrase_length(inner->identifier);
    if (outer->generics.start && !outer->parameters.start && string_equals(inner->separator, ".") &&
        phrase_length(outer->identifier) == length &&
        memcmp(outer->identifier.start, inner->identifier.start, length) == 0) {
        outer->optional = true;
        if (!inner->generics.start)
            inner->generics = outer->generics;
    }
}

static void add_component(struct name_path *path, struct name_component component)
{
    struct phrase identifier = component.identifier;
    component.optional = phrase_equals(identifier, "(anonymous namespace)") ||
                         phrase_equals(identifier, "__cxx11") || phrase_equals(identifier, "__1");
    if (path->components.count)
        join_eponymous(vector_last(&path->components), &component);
    vector_push(&path->components, component);
}

/* The side that is read of `Type as Trait`, `impl Trait for Type`, `impl Type` or `Type`. */
static struct phrase choose_side(struct name_path *path, struct phrase inside,
                                 enum name_reading reading)
{
    bool is_impl = starts_with(inside.start, inside.end, "impl ");
    if (is_impl)
        inside.start += strlen("impl ");
    const char *word = is_impl ? " for " : " as ";
    const char *middle = find_outside_groups(inside, word);
    if (!middle)
        return inside;
    path->has_trait = true;
    return is_impl == (reading == READING_TRAIT)
               ? (struct phrase){inside.start, middle}
               : (struct phrase){middle + strlen(word), inside.end};
}

static void parse_components(struct name_path *path, struct phrase text, enum name_reading reading,
                             unsigned depth)
{
    const char *separator = "::", *end = text.end;
    for (const char *at = skip_spaces(text.start, end); at < end;) {
        struct name_component component = {.separator = separator};
        if (*at == '<' && depth < DEEPEST_QUALIFIED_TYPE) {
            struct phrase side = choose_side(path, take_group(&at, end), reading);
            parse_components(path, side, reading, depth + 1);
            at = parse_decorations(&component, at, end);
        } else if (starts_with(at, end, "(*")) {
            struct phrase receiver = take_group(&at, end);
            const char *start = receiver.start + 1;
            component.identifier = (struct phrase){start, identifier_end(start, receiver.end)};
            parse_decorations(&component, component.identifier.end, receiver.end);
            at = parse_decorations(&component, at, end);
            add_component(path, component);
        } else {
            const char *stop = identifier_end(at, end);
            component.identifier = trimmed(at, stop);
            at = parse_decorations(&component, stop, end);
            add_component(path, component);
        }
        if (at < end) {
            separator = separator_at(at, end);
            at = skip_spaces(at + strlen(separator), end);
        }
    }
}

void name_path_parse(struct name_path *path, const char *name, enum name_reading reading)
{
    static const char thunk[] = " thunk to ", stub[] = "@plt";
    struct phrase text = {name, name + strlen(name)};
    const char *thunk_at = strstr(name, thunk);
    if (thunk_at)
        text.start = thunk_at + strlen(thunk);
    if (string_ends_with(text.start, stub))
        text.end -= strlen(stub);
    path->forwards = phrase_length(text) < strlen(name);
    path->rooted = starts_with(text.start, text.end, "::");
    if (path->rooted)
        text.start += strlen("::");
    parse_components(path, text, reading, 0);
}

void name_path_deinit(struct name_path *path)
{
    vector_deinit(&path->components);
}

void name_path_add_plain(const struct name_path *path, size_t first, struct text *out)
{
    size_t start = out->length;
    for (size_t i = first; i < path->components.count; i++) {
        const struct name_component *component = &path->components.items[i];
        if (component->optional)
            continue;
        if (out->length > start)
            text_add(out, component->separator);
        text_add_bytes(out, component->identifier.start, phrase_length(component->identifier));
    }
}
