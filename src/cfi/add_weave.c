#include "cfi/add_weave.h"

#include "base/hash.h"

/* Bit n stands for group n, and bit 0 for all that lies outside the FDEs that are added. */
typedef uint32_t group_set;

/* In the order in which they stand within a gap. */
enum part { PART_SYMBOL, PART_CLOSE, PART_OPEN, PART_RULES };

struct piece {
    uint32_t gap, part; /* The rules for group N alone are part PART_RULES + N. */
    const char *lines;
};

struct weaver {
    const struct routines *routines;
    const struct trace *trace;
    struct arena *arena;
    const char *symbol;
    group_set *passers; /* By gap. */
    struct map guarded; /* The gaps with directives under a condition. */
    VECTOR(struct piece) pieces;
};

static void find_passers(struct weaver *weaver)
{
    const struct trace *trace = weaver->trace;
    CLEANUP(freep)
    uint32_t *visit_groups = memory_zeroed(trace->visits.count, sizeof *visit_groups);
    vector_each (routine, &weaver->routines->all)
        for (size_t i = routine->open; routine_is_wanted(routine) && i < routine->close; i++)
            visit_groups[i] = routine->group;
    weaver->passers = arena_array(weaver->arena, group_set, trace->script->lines.count);
    for (size_t i = 0; i < trace->visits.count; i++)
        weaver->passers[trace->visits.items[i].gap] |= 1u << visit_groups[i];
}

/* Assemblers differ on whether case matters in the name of a macro. */
static uint64_t hash_name(struct excerpt name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash_mix(hash + (name.chars[i] | ('a' - 'A')));
    return hash;
}

/* Notes that `groups` would pass the macros that a text names. Returns whether that is news. */
static bool note_uses(struct map *uses, struct excerpt rest, group_set groups)
{
    bool is_news = false;
    for (struct token token; (token = token_take_solid(&rest)).kind;) {
        if (token.kind != TOKEN_WORD)
            continue;
        union map_value *known = map_slot(uses, hash_name(token.text));
        is_news |= (groups & ~known->id) != 0;
        known->id |= groups;
    }
    return is_news;
}

/* Under other settings a skipped line is assembled in the FDE, if any, that is open before it. */
static void find_skipped_uses(const struct weaver *weaver, struct map *uses)
{
    const struct script *script = weaver->trace->script;
    const uint32_t *counts = weaver->trace->visit_counts.items;
    group_set groups = 0;
    for (uint32_t gap = 0; gap < script->lines.count; gap++) {
        const struct block *macro = &script->blocks.items[script_block_at(script, gap)->macro];
        const struct line *line = &script->lines.items[gap];
        if (counts[gap] && !script_is_in_define(script, gap))
            groups = weaver->passers[gap];
        else if (!counts[gap] && counts[macro->first] && line->kind == EMITS_CODE && !line->defines)
            note_uses(uses, line->text, groups);
    }
}

/* A macro that opens an FDE brings its group along, wherever it is used. */
static bool opens_fde(const struct weaver *weaver, const struct block *macro)
{
    vector_each (routine, &weaver->routines->all) {
        uint32_t gap = weaver->trace->visits.items[routine->open].gap;
        if (routine_is_wanted(routine) && macro->first <= gap && gap < macro->end)
            return true;
    }
    return false;
}

static void add_skipped_uses(struct weaver *weaver)
{
    const struct script *script = weaver->trace->script;
    CLEANUP(map_deinit) struct map uses = {0};
    find_skipped_uses(weaver, &uses);
    for (bool is_news = uses.count; is_news;) {
        is_news = false;
        vector_each (block, &script->blocks) {
            group_set groups =
                block->kind == BLOCK_MACRO ? map_get(&uses, hash_name(block->name)).id : 0;
            if (!groups || opens_fde(weaver, block))
                continue;
            for (uint32_t gap = block->first; gap < block->end; gap++) {
                const struct line *line = &script->lines.items[gap];
                weaver->passers[gap] |= groups;
                is_news |= line->kind == EMITS_CODE && note_uses(&uses, line->text, groups);
            }
            is_news |= note_uses(&uses, block->definition, groups);
        }
    }
}

/* An earlier run under other settings may have left a symbol of its own. */
static const char *unused_symbol(const struct script *script, struct arena *arena)
{
    const char *symbol = ".Lcfi";
    for (int i = 2; memmem(script->text.chars, script->text.length, symbol, strlen(symbol)); i++)
        symbol = arena_format(arena, ".Lcfi%d", i);
    return symbol;
}

/* The groups that want just these lines in their gap. */
static group_set find_agreeing(const struct groups *groups, const struct insertion *wanted)
{
    group_set agreeing = 0;
    for (size_t i = 0; i < groups->all.count; i++) {
        const struct insertion *own =
            vector_search(&groups->all.items[i].insertions, gap, wanted->gap);
        if (own && string_equals(own->lines, wanted->lines))
            agreeing |= 1u << (i + 1);
    }
    return agreeing;
}

static void add_rules(struct weaver *weaver, const struct groups *groups, uint32_t number)
{
    vector_each (insertion, &groups->all.items[number - 1].insertions) {
        struct piece piece = {insertion->gap, PART_RULES, insertion->lines};
        if (weaver->passers[piece.gap] != find_agreeing(groups, insertion)) {
            map_slot(&weaver->guarded, piece.gap)->id = true;
            piece.part += number;
            piece.lines = arena_format(weaver->arena, ".if %s == %u\n%s.endif\n", weaver->symbol,
                                       number, piece.lines);
        }
        vector_push(&weaver->pieces, piece);
    }
}

static void add_bounds(struct weaver *weaver, const struct routine *routine)
{
    const struct visit *visits = weaver->trace->visits.items;
    const char *open = ".cfi_startproc\n", *close = ".cfi_endproc\n";
    size_t visit = routine->open;
    while (visit < routine->close && !map_get(&weaver->guarded, visits[visit].gap).id)
        visit++;
    if (visit < routine->close) {
        open = arena_format(weaver->arena, "%s.set %s,%u\n", open, weaver->symbol, routine->group);
        close = arena_format(weaver->arena, ".set %s,0\n%s", weaver->symbol, close);
    }
    vector_push(&weaver->pieces, {visits[routine->open].gap, PART_OPEN, open});
    vector_push(&weaver->pieces, {visits[routine->close].gap, PART_CLOSE, close});
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return COMPARE(a->gap, b->gap) ?: COMPARE(a->part, b->part);
}

static bool list_insertions(struct weaver *weaver, struct map *barred, insertion_vector *insertions)
{
    bool agreed = true;
    vector_sort(&weaver->pieces, compare_pieces);
    vector_each (piece, &weaver->pieces) {
        if (piece == weaver->pieces.items || compare_pieces(piece - 1, piece)) {
            vector_push(insertions, {piece->gap, piece->lines});
        } else if (!string_equals(piece[-1].lines, piece->lines)) {
            map_slot(barred, piece->gap)->id = true;
            agreed = false;
        }
    }
    return agreed;
}

bool weave(const struct routines *routines, const struct groups *groups, struct map *barred,
           struct arena *arena, insertion_vector *insertions)
{
    const struct trace *trace = routines->trace;
    struct weaver weaver = {routines, trace, arena, unused_symbol(trace->script, arena)};
    find_passers(&weaver);
    add_skipped_uses(&weaver);
    for (size_t i = 0; i < groups->all.count; i++)
        add_rules(&weaver, groups, i + 1);
    vector_each (routine, &routines->all)
        if (routine_is_wanted(routine))
            add_bounds(&weaver, routine);
    if (weaver.guarded.count)
        vector_push(&weaver.pieces,
                    {0, PART_SYMBOL,
                     arena_format(arena, ".set %s,0 /* which CFI the macros emit; 0 for none */\n",
                                  weaver.symbol)});

    bool agreed = list_insertions(&weaver, barred, insertions);
    map_deinit(&weaver.guarded);
    vector_deinit(&weaver.pieces);
    return agreed;
}
