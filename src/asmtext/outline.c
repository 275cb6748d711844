#include "asmtext/outline_symbols.h"
#include "base/interner.h"

enum { LONGEST_ALIAS_CHAIN = 64 };

struct section {
    enum { SECTION_CODE, SECTION_DATA, SECTION_DEBUG } kind;
    uint32_t last_run;
    uint32_t routine;     /* The latest that has not ended. */
    size_t instructions;  /* So far. */
    const char *code_end; /* Of the last instruction, and of any bytes that follow it at once. */
    bool past_code;       /* A label came after the last instruction. */
};

struct section_choice {
    uint32_t current, previous;
};

/* While a routine has not ended, its `instructions` counts those before it in its section. */
struct builder {
    struct outline *outline;
    struct interner section_names;
    VECTOR(struct section) sections;
    struct section_choice choice;
    VECTOR(struct section_choice) pushed;
    id_vector routine_sections;
    VECTOR(struct statement) labels; /* Those that nothing has followed yet. */
};

static struct section *current_section(struct builder *builder)
{
    return &builder->sections.items[builder->choice.current];
}

static uint32_t section_named(struct builder *builder, struct excerpt name)
{
    uint32_t number = interner_add(&builder->section_names, name.chars, name.length);
    if (number == builder->sections.count) {
        bool debug = excerpt_starts_with(name, ".debug");
        bool data = excerpt_starts_with(name, ".rodata") || excerpt_starts_with(name, ".data") ||
                    excerpt_starts_with(name, ".bss");
        vector_push(&builder->sections, {debug  ? SECTION_DEBUG
                                         : data ? SECTION_DATA
                                                : SECTION_CODE});
    }
    return number;
}

/* The name of a section may hold characters that no symbol does: `.note.GNU-stack`. */
static uint32_t section_of_operands(struct builder *builder, struct excerpt operands)
{
    struct token token = token_take(&operands);
    struct excerpt name = token_unquoted(token);
    if (token.kind != TOKEN_STRING)
        while ((token = token_take(&operands)).kind > TOKEN_SPACE && !token_is(token, ','))
            name.length += token.text.length;
    return section_named(builder, name);
}

static void end_run(struct builder *builder, const char *end)
{
    struct outline_run *run = vector_last(&builder->outline->runs);
    run->text = excerpt_between(run->text.chars, end);
}

static void start_run(struct builder *builder, const char *start)
{
    struct section *section = current_section(builder);
    uint32_t run = vector_push(&builder->outline->runs,
                               {.text = {start, 0}, .debug = section->kind == SECTION_DEBUG});
    if (section->last_run)
        builder->outline->runs.items[section->last_run].next = run;
    section->last_run = run;
}

static void switch_section(struct builder *builder, const struct statement *statement)
{
    struct section_choice *choice = &builder->choice;
    if (statement_is(statement, ".pushsection "))
        vector_push(&builder->pushed, *choice);
    if (statement_is(statement, ".popsection ")) {
        if (builder->pushed.count)
            *choice = vector_pop(&builder->pushed);
    } else {
        const char *plain = statement_is(statement, ".text ") ? ".text" : ".data";
        uint32_t next = statement_is(statement, ".previous ") ? choice->previous
                        : statement_is(statement, ".section .pushsection ")
                            ? section_of_operands(builder, statement->operands)
                            : section_named(builder, (struct excerpt){plain, strlen(plain)});
        *choice = (struct section_choice){next, choice->current};
    }
    builder->labels.count = 0;
    end_run(builder, statement->text.chars);
    start_run(builder, excerpt_end(statement->text));
}

/* Without `end`, it ends with the code that its section has so far. */
static void end_routine(struct builder *builder, uint32_t number, const char *end)
{
    struct outline_routine *routine = &builder->outline->routines.items[number];
    if (!number || routine->end)
        return;
    struct section *section = &builder->sections.items[builder->routine_sections.items[number]];
    routine->end = end ?: section->code_end;
    routine->instructions = section->instructions - routine->instructions;
    if (section->routine == number)
        section->routine = 0;
}

static void end_routine_of(struct builder *builder, uint32_t symbol, const char *end)
{
    uint32_t number = builder->outline->symbols.items[symbol].routine;
    if (builder->outline->routines.items[number].symbol == symbol)
        end_routine(builder, number, end);
}

static bool is_sized(const struct outline *outline, uint32_t routine)
{
    return outline->symbols.items[outline->routines.items[routine].symbol].sized;
}

static void start_routine(struct builder *builder, const struct statement *label)
{
    struct outline *outline = builder->outline;
    struct section *section = current_section(builder);
    uint32_t symbol = outline_add_symbol(outline, label->name);
    bool is_alias =
        section->routine && section->code_end == outline->routines.items[section->routine].start;
    if (!is_alias) {
        if (!is_sized(outline, section->routine))
            end_routine(builder, section->routine, NULL);
        section->routine =
            vector_push(&outline->routines, {symbol, section->last_run, label->text.chars, NULL,
                                             section->instructions});
        vector_push(&builder->routine_sections, builder->choice.current);
        section->code_end = label->text.chars;
        section->past_code = false;
    }
    outline->symbols.items[symbol].routine = section->routine;
}

static void read_label(struct builder *builder, const struct statement *label)
{
    uint32_t number = outline_find(builder->outline, label->name);
    struct outline_symbol symbol = builder->outline->symbols.items[number];
    end_routine_of(builder, symbol.ends, label->text.chars);
    if (symbol.function && !outline_is_local(label->name)) {
        builder->labels.count = 0;
        start_routine(builder, label);
    } else {
        vector_push(&builder->labels, *label);
    }
}

static bool starts_routine(struct builder *builder, const struct statement *label)
{
    const struct outline *outline = builder->outline;
    if (outline_is_local(label->name))
        return false;
    const struct outline_symbol *symbol =
        &outline->symbols.items[outline_find(outline, label->name)];
    uint32_t open = current_section(builder)->routine;
    return !open || symbol->global || (symbol->called && !is_sized(outline, open));
}

static void read_instruction(struct builder *builder, const struct statement *statement)
{
    vector_each (label, &builder->labels)
        if (starts_routine(builder, label))
            start_routine(builder, label);
    builder->labels.count = 0;
    struct section *section = current_section(builder);
    section->instructions += !statement_is_prefix(statement);
    section->code_end = excerpt_end(statement->text);
    section->past_code = false;
}

static void read_data(struct builder *builder, const struct statement *statement)
{
    struct section *section = current_section(builder);
    vector_each (label, &builder->labels) {
        uint32_t symbol = outline_add_symbol(builder->outline, label->name);
        builder->outline->symbols.items[symbol].definition = statement->text.chars;
        section->past_code = true;
    }
    builder->labels.count = 0;
    if (!section->past_code)
        section->code_end = excerpt_end(statement->text);
}

static void read_size(struct builder *builder, const struct statement *statement)
{
    struct excerpt operands = statement->operands;
    uint32_t symbol = outline_find(builder->outline, token_unquoted(token_take(&operands)));
    for (struct token token; (token = token_take(&operands)).kind;)
        if (excerpt_is_among(token.text, ". "))
            end_routine_of(builder, symbol, statement->text.chars);
}

static void read_statement(struct builder *builder, const struct statement *statement)
{
    struct section *section = current_section(builder);
    if (statement_is(statement, ".section .text .data .bss .pushsection .popsection .previous "))
        switch_section(builder, statement);
    else if (section->kind == SECTION_DEBUG)
        return;
    else if (statement->kind == STATEMENT_LABEL)
        read_label(builder, statement);
    else if (statement->kind == STATEMENT_INSTRUCTION && section->kind == SECTION_CODE)
        read_instruction(builder, statement);
    else if (statement_is(statement, ".size "))
        read_size(builder, statement);
    else if (statement_is(statement, ".cfi_endproc ") &&
             !is_sized(builder->outline, section->routine))
        end_routine(builder, section->routine, NULL);
    else if (statement_is(statement, ".endr .endif ") && !section->past_code)
        section->code_end = excerpt_end(statement->text);
    else if (statement_is_data(statement))
        read_data(builder, statement);
}

static void resolve_aliases(struct outline *outline)
{
    vector_each (symbol, &outline->symbols) {
        const struct outline_symbol *target = symbol;
        for (size_t steps = 0; !target->routine && steps < LONGEST_ALIAS_CHAIN && target->equals;
             steps++)
            target = &outline->symbols.items[target->equals];
        symbol->routine = target->routine;
    }
}

void outline_init(struct outline *outline, struct excerpt source, bool preprocessed)
{
    *outline = (struct outline){.source = source, .preprocessed = preprocessed};
    vector_fill(&outline->symbols, 1);
    vector_fill(&outline->routines, 1);
    vector_fill(&outline->runs, 1);
    outline_read_declarations(outline);

    struct builder builder = {outline};
    vector_fill(&builder.routine_sections, 1);
    section_named(&builder, (struct excerpt){".text", strlen(".text")});
    start_run(&builder, source.chars);
    for (struct statement statement; outline_take_statement(outline, &source, &statement);)
        read_statement(&builder, &statement);
    end_run(&builder, source.chars);
    for (uint32_t routine = 1; routine < outline->routines.count; routine++)
        end_routine(&builder, routine, NULL);
    resolve_aliases(outline);

    interner_deinit(&builder.section_names);
    vector_deinit(&builder.sections);
    vector_deinit(&builder.pushed);
    vector_deinit(&builder.routine_sections);
    vector_deinit(&builder.labels);
}

void outline_deinit(struct outline *outline)
{
    vector_deinit(&outline->symbols);
    vector_deinit(&outline->routines);
    vector_deinit(&outline->runs);
    map_deinit(&outline->files);
    map_deinit(&outline->symbols_by_hash);
    arena_deinit(&outline->arena);
}

struct outline_walk outline_walk_routine(const struct outline *outline, uint32_t number)
{
    const struct outline_routine *routine = &outline->routines.items[number];
    const char *run_end = excerpt_end(outline->runs.items[routine->first_run].text);
    return (struct outline_walk){outline, excerpt_between(routine->start, run_end), routine->end,
                                 routine->first_run};
}

static void follow_location(struct outline_walk *walk, struct excerpt operands)
{
    unsigned file;
    if (token_decimal(token_take_solid(&operands), &file) &&
        token_decimal(token_take_solid(&operands), &walk->line))
        walk->file = map_get(&walk->outline->files, file).pointer;
}

bool outline_walk_next(struct outline_walk *walk, struct statement *statement)
{
    while (!outline_take_statement(walk->outline, &walk->rest, statement)) {
        walk->run = walk->outline->runs.items[walk->run].next;
        if (!walk->run)
            return false;
        walk->rest = walk->outline->runs.items[walk->run].text;
    }
    if (statement_is(statement, ".loc "))
        follow_location(walk, statement->operands);
    return statement->text.chars < walk->end;
}
