#include "binary/names.h"

#include "base/vector.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    LONGEST_SYMBOL = 8 * 1024, /* The C++ demangler takes stack in proportion. */
    LONGEST_NAME = 64 * 1024,  /* Back-references let a short symbol spell gigabytes. */
    MOST_D_EXPANSIONS = 1 << 20,
    HARMLESS_SUBSTITUTIONS = 32, /* They multiply a C++ symbol by 3^(32/3) at most. */
};

static const char digits[] = "0123456789";
static const char stub_suffix[] = "@plt";

/* What compilers and binary optimisers append to the symbol of a copy or a piece of a function. */
static const struct clone_suffix {
    const char *word;
    bool needs_number;
    bool split; /* The piece is entered by jumps. */
} clone_suffixes[] = {
    {".cold", .split = true},
    {".warm", .split = true},
    {".__part", .needs_number = true, .split = true},
    {".part", .needs_number = true},
    {".constprop", .needs_number = true},
    {".isra", .needs_number = true},
    {".clone", .needs_number = true},
    {".lto_priv", .needs_number = true},
    {".llvm", .needs_number = true},
    {".__uniq", .needs_number = true},
    {".specialized", .needs_number = true},
    {".localalias"},
    {".argelim"},
    {".argprom"},
};

static bool ends_with(const char *symbol, size_t length, const char *suffix)
{
    size_t size = strlen(suffix);
    return length > size && memcmp(symbol + length - size, suffix, size) == 0;
}

/* The length without a final `.123`. */
static size_t without_number(const char *symbol, size_t length)
{
    size_t at = length;
    while (at && isdigit((unsigned char)symbol[at - 1]))
        at--;
    return at < length && ends_with(symbol, at, ".") ? at - 1 : length;
}

/* Cuts the last clone suffix off `length`, if there is one. */
static const struct clone_suffix *cut_clone_suffix(const char *symbol, size_t *length)
{
    size_t word_end = without_number(symbol, *length);
    array_each (suffix, clone_suffixes) {
        if ((word_end < *length || !suffix->needs_number) &&
            ends_with(symbol, word_end, suffix->word)) {
            *length = word_end - strlen(suffix->word);
            return suffix;
        }
    }
    return NULL;
}

bool name_is_mangled(const char *symbol)
{
    if (symbol[0] != '_' || !symbol[1] || !symbol[2])
        return false;
    unsigned char first = symbol[2];
    switch (symbol[1]) {
    case 'Z':
        return isalnum(first);
    case 'R':
        return strchr("CIMNXY", first);
    case 'D':
        return isdigit(first) || first == 'T' || string_starts_with(symbol, "_Dmain");
    default:
        return false;
    }
}

size_t name_unversioned_length(const char *symbol)
{
    /* The paths of Go packages may hold an `@` too. */
    size_t length = strcspn(symbol, "@");
    if (!length || !symbol[length] || string_equals(symbol + length, stub_suffix) ||
        strpbrk(symbol, "/ "))
        return strlen(symbol);
    return length;
}

size_t name_stem_length(const char *symbol)
{
    size_t whole = name_unversioned_length(symbol);
    if (!memchr(symbol, '.', whole))
        return whole;
    if (ends_with(symbol, whole, ".abi0"))
        return whole - strlen(".abi0");

    static const char outlined[] = "._omp_fn";
    size_t length = whole;
    for (;;) {
        if (cut_clone_suffix(symbol, &length))
            continue;
        size_t shorter = without_number(symbol, length);
        if (ends_with(symbol, shorter, outlined))
            return length;
        if (shorter == length)
            break;
        length = shorter;
    }
    /* A dot that remains shows a name of Go, where `pkg.init.0` and `pkg.Cache.warm` are whole. */
    return name_is_mangled(symbol) || !memchr(symbol, '.', length) ? length : whole;
}

size_t name_owner_length(const char *symbol)
{
    size_t length = name_unversioned_length(symbol);
    const struct clone_suffix *suffix = cut_clone_suffix(symbol, &length);
    return suffix && suffix->split && name_stem_length(symbol) <= length ? length : 0;
}

bool name_is_legacy_rust(const char *symbol)
{
    enum { HASH_DIGITS = 16 };
    if (!string_starts_with(symbol, "_ZN"))
        return false;
    size_t length = name_stem_length(symbol);
    if (length <= HASH_DIGITS + 1 || symbol[length - 1] != 'E')
        return false;
    size_t hash_at = length - 1 - HASH_DIGITS;
    return ends_with(symbol, hash_at, "17h") &&
           strspn(symbol + hash_at, "0123456789abcdef") == HASH_DIGITS;
}

struct sink {
    struct text *out;
    size_t limit;
    jmp_buf overflow;
};

static void sink_add(const char *piece, size_t size, void *context)
{
    struct sink *sink = context;
    /* A callback has no other way to stop the demanglers, which keep their state on the stack. */
    if (sink->out->length + size > sink->limit)
        longjmp(sink->overflow, 1);
    text_add_bytes(sink->out, piece, size);
}

typedef int demangler(const char *symbol, int options, demangle_callbackref add, void *context);

static bool demangle_with(demangler *demangle, int options, const char *symbol, struct text *out)
{
    struct sink sink;
    sink.out = out;
    sink.limit = out->length + LONGEST_NAME;
    if (setjmp(sink.overflow) == 0) {
        if (demangle(symbol, options, sink_add, &sink))
            return true;
    }
    sink.out->length = sink.limit - LONGEST_NAME;
    return false;
}

/* How far back the reference after a `Q` points: base 26, with the last digit in lower case. */
static size_t d_reference_distance(const char *number)
{
    size_t distance = 0;
    for (; *number >= 'A' && *number <= 'Z' && distance < LONGEST_SYMBOL; number++)
        distance = distance * 26 + (*number - 'A');
    return *number >= 'a' && *number <= 'z' ? distance * 26 + (*number - 'a') : 0;
}

/*
 * The D demangler cannot be stopped, so its work is bounded beforehand: a reference to a type
 * expands at most to the references that lie between that type and itself.
 */
static bool d_expansion_is_bounded(const char *symbol)
{
    size_t length = strlen(symbol);
    CLEANUP(freep) size_t *expansions_before = memory_zeroed(length + 1, sizeof(size_t));
    for (size_t at = 0; at < length; at++) {
        size_t total = expansions_before[at];
        size_t distance = symbol[at] == 'Q' ? d_reference_distance(symbol + at + 1) : 0;
        if (distance && distance <= at && !isdigit((unsigned char)symbol[at - distance]))
            total += 1 + total - expansions_before[at - distance];
        if (total > MOST_D_EXPANSIONS)
            return false;
        expansions_before[at + 1] = total;
    }
    return true;
}

/* Rewrites LDC's `_DThn16_3std...` and DMD's `_DTi16_D3std...` as the symbol that they lead to. */
static char *d_thunk_target(char *symbol)
{
    if (string_starts_with(symbol, "_DTi"))
        return symbol + strlen("_DTi") + strspn(symbol + strlen("_DTi"), digits);
    if (!string_starts_with(symbol, "_DThn"))
        return symbol;
    char *end = symbol + strlen("_DThn") + strspn(symbol + strlen("_DThn"), digits);
    if (*end != '_')
        return symbol;
    end[-1] = '_';
    end[0] = 'D';
    return end - 1;
}

static bool demangle_d(char *symbol, struct text *out)
{
    char *target = d_thunk_target(symbol);
    if (!d_expansion_is_bounded(target))
        return false;
    CLEANUP(freep) char *name = dlang_demangle(target, DMGL_DLANG);
    if (!name) {
        /* libiberty knows the parameter `scope return`, but not `return scope`. */
        for (char *at = target; (at = strstr(at, "NkM")); at += strlen("NkM")) {
            at[0] = 'M';
            at[1] = 'N';
            at[2] = 'k';
        }
        name = dlang_demangle(target, DMGL_DLANG);
    }
    if (!name || strlen(name) > LONGEST_NAME)
        return false;
    if (target != symbol)
        text_add(out, "non-virtual thunk to ");
    text_add(out, name);
    return true;
}

/*
 * Before it prints a pack expansion, the C++ demangler searches all of its pattern, unseen by the
 * sink. With many substitutions that search could take for ever, so it is first tried on a copy in
 * which each expansion is something that has the same shape and simply prints.
 */
static bool cxx_packs_are_bounded(const char *symbol, int options, struct text *out)
{
    static const char *const stand_ins[][2] = {{"Dp", "VK"}, {"sp", "ng"}, {"sZ", "ng"}};
    size_t substitutions = 0;
    for (const char *at = symbol; (at = strchr(at, 'S')); at++)
        substitutions += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
    if (substitutions <= HARMLESS_SUBSTITUTIONS)
        return true;

    CLEANUP(freep) char *copy = string_copy(symbol);
    array_each (pair, stand_ins)
        for (char *at = copy; (at = strstr(at, (*pair)[0]));)
            memcpy(at, (*pair)[1], strlen((*pair)[1]));
    size_t start = out->length;
    bool bounded = string_equals(copy, symbol) ||
                   demangle_with(cplus_demangle_v3_callback, options, copy, out);
    out->length = start;
    return bounded;
}

static bool demangle_cxx(const char *symbol, struct text *out)
{
    /* libiberty's own limit would refuse every symbol of more than 1 KB. */
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    /* In the name of a vtable or a typeinfo, DMGL_RET_DROP would maim `function<int (int)>`. */
    if (symbol[2] != 'T' || !strchr("CISTV", symbol[3]))
        options |= DMGL_RET_DROP;
    return cxx_packs_are_bounded(symbol, options, out) &&
           demangle_with(cplus_demangle_v3_callback, options, symbol, out);
}

static bool demangle(const char *symbol, size_t length, struct text *out)
{
    if (length > LONGEST_SYMBOL || !name_is_mangled(symbol))
        return false;
    char stem[LONGEST_SYMBOL + 1];
    memcpy(stem, symbol, length);
    stem[length] = '\0';

    if (stem[1] == 'D')
        return demangle_d(stem, out);
    if (stem[1] == 'R')
        return demangle_with(rust_demangle_callback, DMGL_NO_OPTS, stem, out);
    if (name_is_legacy_rust(stem) && demangle_with(rust_demangle_callback, DMGL_NO_OPTS, stem, out))
        return true;
    return demangle_cxx(stem, out);
}

void name_of_symbol(const char *symbol, struct text *out)
{
    size_t length = name_stem_length(symbol);
    bool stub = ends_with(symbol, length, stub_suffix);
    if (stub)
        length -= strlen(stub_suffix);
    if (!demangle(symbol, length, out))
        text_add_bytes(out, symbol, length);
    if (stub)
        text_add(out, stub_suffix);
}
