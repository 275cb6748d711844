#include "asmtext/outline_symbols.h"

#include "base/hash.h"
#include "base/text.h"

bool outline_is_local(struct excerpt name)
{
    return excerpt_starts_with(name, ".L") ||
           (name.length && *name.chars >= '0' && *name.chars <= '9');
}

/* The key that holds the name, or the free one that would. */
static uint64_t key_of(const struct outline *outline, struct excerpt name)
{
    for (uint64_t key = hash_bytes(name.chars, name.length);; key++) {
        uint32_t number = map_get(&outline->symbols_by_hash, key).id;
        if (!number)
            return key;
        struct excerpt known = outline->symbols.items[number].name;
        if (known.length == name.length && memcmp(known.chars, name.chars, name.length) == 0)
            return key;
    }
}

uint32_t outline_find(const struct outline *outline, struct excerpt name)
{
    return map_get(&outline->symbols_by_hash, key_of(outline, name)).id;
}

uint32_t outline_add_symbol(struct outline *outline, struct excerpt name)
{
    union map_value *known = map_slot(&outline->symbols_by_hash, key_of(outline, name));
    if (!known->id)
        known->id = vector_push(&outline->symbols, {.name = name});
    return known->id;
}

/* Valid until the next symbol is added. */
static struct outline_symbol *symbol_named(struct outline *outline, struct excerpt name)
{
    uint32_t number = outline_add_symbol(outline, name);
    return &outline->symbols.items[number];
}

bool outline_take_statement(const struct outline *outline, struct excerpt *rest,
                            struct statement *statement)
{
    do {
        if (!statement_take(rest, statement))
            return false;
    } while (statement->kind == STATEMENT_PREPROCESSOR && !outline->preprocessed);
    struct statement inner;
    for (size_t depth = statement_is(statement, ".macro ");
         depth && statement_take(rest, &inner);) {
        depth += statement_is(&inner, ".macro ");
        depth -= statement_is(&inner, ".endm ");
    }
    return true;
}

/* The symbol that is all of `operands`, but for a modifier; or 0. */
static uint32_t sole_symbol(struct outline *outline, struct excerpt operands)
{
    struct token name = token_take_solid(&operands), next = token_take_solid(&operands);
    if (!token_may_be_symbol(name) || operands.length || (next.kind && next.kind != TOKEN_MODIFIER))
        return 0;
    return outline_add_symbol(outline, token_unquoted(name));
}

/* .type f, @function */
static void read_type(struct outline *outline, struct excerpt operands)
{
    struct token name = token_take_solid(&operands), type = token_take_solid(&operands);
    if (token_is(type, ','))
        type = token_take_solid(&operands);
    if (excerpt_is_among(token_unquoted(type), "@function %function function stt_func "
                                               "@gnu_indirect_function stt_gnu_ifunc "))
        symbol_named(outline, token_unquoted(name))->function = true;
}

/* .size f, .-f    or    .size f, .Lend-f */
static void read_size(struct outline *outline, struct excerpt operands)
{
    struct token name = token_take_solid(&operands), end;
    do
        end = token_take_solid(&operands);
    while (end.kind == TOKEN_OTHER);
    if (!token_may_be_symbol(end) || !token_is(token_take_solid(&operands), '-'))
        return;
    uint32_t number = outline_add_symbol(outline, token_unquoted(name));
    outline->symbols.items[number].sized = true;
    if (!excerpt_is_among(end.text, ". "))
        symbol_named(outline, token_unquoted(end))->ends = number;
}

/* Compilers write each byte of a path that is not ASCII as an octal escape. */
static void add_unescaped(struct text *out, struct excerpt string)
{
    for (const char *at = string.chars, *end = excerpt_end(string); at < end;) {
        bool escaped = *at == '\\' && at + 1 < end;
        unsigned value = 0, digits = 0;
        for (at += escaped; escaped && digits < 3 && at < end && *at >= '0' && *at <= '7'; digits++)
            value = 8 * value + (*at++ - '0');
        text_add_char(out, digits ? (char)value : *at++);
    }
}

/* .file 1 "folder" "name"    or    .file 1 "name", where file 0 gives the folder of the build. */
static void read_file(struct outline *outline, struct excerpt operands,
                      struct excerpt *build_folder)
{
    unsigned number;
    if (!token_decimal(token_take_solid(&operands), &number))
        return;
    struct token first = token_take_solid(&operands), second = token_take_solid(&operands);
    bool has_folder = second.kind == TOKEN_STRING;
    struct excerpt pieces[] = {*build_folder,
                               has_folder ? token_unquoted(first) : (struct excerpt){0},
                               token_unquoted(has_folder ? second : first)};
    if (number == 0)
        *build_folder = pieces[1];

    CLEANUP(text_deinit) struct text path = {0};
    array_each (piece, pieces) {
        if (excerpt_starts_with(*piece, "/"))
            text_clear(&path);
        if (path.length && piece->length)
            text_add_char(&path, '/');
        if (piece->length)
            add_unescaped(&path, *piece);
    }
    map_slot(&outline->files, number)->pointer = arena_string(&outline->arena, text_string(&path));
}

static void read_globals(struct outline *outline, struct excerpt operands)
{
    for (struct token token; (token = token_take_solid(&operands)).kind;)
        if (token_may_be_symbol(token))
            symbol_named(outline, token_unquoted(token))->global = true;
}

static void read_assignment(struct outline *outline, const struct statement *statement)
{
    uint32_t equals = sole_symbol(outline, statement->operands);
    struct outline_symbol *symbol = symbol_named(outline, statement->name);
    /* A variable that is set again has no one value to show. */
    symbol->reassigned = symbol->reassigned || symbol->definition;
    symbol->definition = symbol->reassigned ? NULL : statement->text.chars;
    symbol->equals = symbol->reassigned ? 0 : equals;
}

static void read_call(struct outline *outline, struct excerpt operands)
{
    uint32_t callee = sole_symbol(outline, operands);
    if (callee)
        outline->symbols.items[callee].called = true;
}

void outline_read_declarations(struct outline *outline)
{
    struct excerpt rest = outline->source, build_folder = {0};
    for (struct statement statement; outline_take_statement(outline, &rest, &statement);) {
        if (statement.kind == STATEMENT_ASSIGNMENT)
            read_assignment(outline, &statement);
        else if (statement.kind == STATEMENT_INSTRUCTION &&
                 excerpt_is_among(statement.name, "call callq "))
            read_call(outline, statement.operands);
        else if (statement_is(&statement, ".cfi_startproc .cfi_endproc "))
            outline->cut_short = statement_is(&statement, ".cfi_startproc ");
        else if (statement_is(&statement, ".type "))
            read_type(outline, statement.operands);
        else if (statement_is(&statement, ".size "))
            read_size(outline, statement.operands);
        else if (statement_is(&statement, ".globl .global .weak "))
            read_globals(outline, statement.operands);
        else if (statement_is(&statement, ".file "))
            read_file(outline, statement.operands, &build_folder);
        else if (statement.kind == STATEMENT_PREPROCESSOR || statement_is_control(&statement) ||
                 statement_is(&statement, ".macro .include "))
            outline->unexpanded = true;
    }
}
