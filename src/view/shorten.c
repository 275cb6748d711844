#include "view/shorten.h"

#include "base/vector.h"
#include "view/display.h"

#include <ctype.h>

#define NO_GROUP SIZE_MAX

/* A pair of brackets. Offsets count bytes of the name. */
struct group {
    size_t open, close; /* `close` is 0 if the bracket is never closed. */
    size_t parent, depth;
    size_t width; /* Of what lies between the brackets, as folded so far. */
    bool is_scope, folded;
};

typedef VECTOR(struct group) group_vector;

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* The size of the token at `at`. Brackets in `operator<<`, `operator()` and `->` are no tokens. */
static size_t token_size(const char *at)
{
    static const char *const operators[] = {
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"};
    if (string_starts_with(at, "->") || string_starts_with(at, "::"))
        return 2;
    size_t size = 0;
    while (is_word(at[size]))
        size++;
    if (size == strlen("operator") && string_starts_with(at, "operator"))
        array_each (symbol, operators)
            if (string_starts_with(at + size, *symbol))
                return size + strlen(*symbol);
    return size ?: 1;
}

static char closer_of(char opener)
{
    static const char closers[UINT8_MAX + 1] = {['<'] = '>', ['('] = ')', ['['] = ']', ['{'] = '}'};
    return closers[(uint8_t)opener];
}

/* Lists the groups in the order in which they open. */
static void find_groups(const char *name, group_vector *groups)
{
    size_t current = NO_GROUP, depth = 0, column = 0;
    for (size_t at = 0, size; name[at]; at += size) {
        size = token_size(name + at);
        if (closer_of(name[at])) {
            /* {lambda(int)#1} and <Type as Trait> name something; they are no arguments. */
            bool is_scope = name[at] == '{' || (name[at] == '<' && at == 0);
            current = vector_push(groups, {at, 0, current, depth++, column + 1, is_scope});
        } else if (current != NO_GROUP) {
            struct group *group = &groups->items[current];
            /* In `(a<b)` the `<` turns out to have been a comparison. */
            while (name[at] == ')' && name[group->open] == '<' && group->parent != NO_GROUP)
                group = &groups->items[group->parent];
            if (name[at] == closer_of(name[group->open])) {
                group->close = at;
                group->width = column - group->width;
                current = group->parent;
                depth = group->depth;
            }
        }
        column += display_width_of_bytes(name + at, size);
    }
}

static int compare_deepest_then_widest(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    return COMPARE(b->depth, a->depth) ?: COMPARE(b->width, a->width) ?: COMPARE(b->open, a->open);
}

static void choose_folds(group_vector *groups, size_t excess, size_t ellipsis_width)
{
    CLEANUP(vector_deinit) VECTOR(struct group *) order = {0};
    vector_each (group, groups)
        vector_push(&order, group);
    vector_sort(&order, compare_deepest_then_widest);

    CLEANUP(freep) size_t *saved_within = memory_zeroed(groups->count + 1, sizeof *saved_within);
    size_t saved = 0;
    for (size_t i = 0; i < order.count && saved < excess; i++) {
        struct group *group = order.items[i];
        size_t within = saved_within[group - groups->items];
        if (group->close && !group->is_scope && group->width - within > ellipsis_width) {
            size_t gain = group->width - within - ellipsis_width;
            group->folded = true;
            saved += gain;
            within += gain;
        }
        if (group->parent != NO_GROUP)
            saved_within[group->parent] += within;
    }
}

static void fold_brackets(struct text *out, const char *name, size_t excess, const char *ellipsis)
{
    CLEANUP(vector_deinit) group_vector groups = {0};
    find_groups(name, &groups);
    choose_folds(&groups, excess, display_width(ellipsis));
    size_t at = 0;
    vector_each (group, &groups) {
        if (group->folded && group->open >= at) {
            text_add_bytes(out, name + at, group->open + 1 - at);
            text_add(out, ellipsis);
            at = group->close;
        }
    }
    text_add(out, name + at);
}

/* <a::Type as b::Trait>::method becomes <Type as Trait>::method. */
static void drop_qualifier_paths(struct text *out, const char *name)
{
    CLEANUP(vector_deinit) group_vector groups = {0};
    find_groups(name, &groups);
    size_t end = name[0] == '<' && groups.count ? groups.items[0].close : 0, at = 0;
    while (at < end) {
        size_t size = token_size(name + at);
        if (is_word(name[at]) && string_starts_with(name + at + size, "::"))
            size += 2;
        else
            text_add_bytes(out, name + at, size);
        at += size;
    }
    text_add(out, name + at);
}

/* The longest run of whole trailing scopes that fits into `columns`, or else the last alone. */
static const char *trailing_scopes(const char *name, size_t columns)
{
    CLEANUP(vector_deinit) group_vector groups = {0};
    find_groups(name, &groups);
    const char *tail = name;
    size_t width = display_width(name), next_group = 0;
    for (size_t at = 0; name[at] && width > columns;) {
        while (next_group < groups.count && groups.items[next_group].open < at)
            next_group++;
        if (next_group < groups.count && groups.items[next_group].open == at &&
            groups.items[next_group].close)
            at = groups.items[next_group].close;
        bool separates = string_starts_with(name + at, "::") || strchr("./", name[at]);
        at += token_size(name + at);
        if (separates && name[at]) {
            width -= display_width_of_bytes(tail, name + at - tail);
            tail = name + at;
        }
    }
    return tail;
}

size_t shorten_name(struct text *out, const char *name, size_t columns, const char *ellipsis)
{
    size_t width = display_width(name);
    if (width <= columns)
        return display_add(out, name, strlen(name));

    CLEANUP(text_deinit) struct text folded = {0};
    fold_brackets(&folded, name, width - columns, ellipsis);
    if (display_width(text_string(&folded)) <= columns)
        return display_add(out, folded.chars, folded.length);

    CLEANUP(text_deinit) struct text bare = {0};
    drop_qualifier_paths(&bare, text_string(&folded));
    if (display_width(text_string(&bare)) <= columns)
        return display_add(out, bare.chars, bare.length);

    size_t mark = display_width(ellipsis);
    const char *tail = trailing_scopes(text_string(&bare), columns > mark ? columns - mark : 0);
    if (mark + display_width(tail) > columns)
        return display_add_cut(out, tail, strlen(tail), columns, ellipsis);
    text_add(out, ellipsis);
    return mark + display_add(out, tail, strlen(tail));
}
