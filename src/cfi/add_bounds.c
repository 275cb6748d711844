#include "cfi/add_bounds.h"

/* How many visits before a routine's first instruction, and after its last, are considered. */
enum { REACH = 256 };

/* What is to be avoided, the worst first. */
enum { COST_PADDING = 4, COST_BEFORE_LABEL = 2, COST_OTHER_BLOCK = 1, COST_IMPOSSIBLE = 16 };

struct chooser {
    const struct trace *trace;
    const struct map *barred;
    struct routine *routine;
    unsigned cost; /* Of the best pair so far. */
};

static const struct line *line_before(const struct trace *trace, size_t visit)
{
    return &trace->script->lines.items[trace->visits.items[visit].gap];
}

static void consider_closes(struct chooser *chooser, size_t open, unsigned open_cost)
{
    const struct trace *trace = chooser->trace;
    struct routine *routine = chooser->routine;
    const struct visit *opening = &trace->visits.items[open];
    size_t first = trace_first_from(trace, routine->span.end);
    for (size_t close = first; close < trace->visits.count && close < first + REACH; close++) {
        const struct visit *closing = &trace->visits.items[close];
        if (closing->address > routine->room.end || line_before(trace, close)->has_cfi)
            break;
        bool same_block = line_before(trace, open)->block == line_before(trace, close)->block;
        unsigned cost = open_cost + (closing->address > routine->span.end) * COST_PADDING +
                        !same_block * COST_OTHER_BLOCK;
        if (cost < chooser->cost && closing->branches == opening->branches &&
            closing->order > opening->order && !map_get(chooser->barred, closing->gap).id) {
            chooser->cost = cost;
            routine->open = open;
            routine->close = close;
        }
    }
}

/* Of equally good pairs the innermost wins, which leaves other branches free for a later run. */
static bool choose_pair(struct chooser *chooser, size_t earliest)
{
    const struct trace *trace = chooser->trace;
    const struct routine *routine = chooser->routine;
    size_t end = routine->steps.items[0].end_visit;
    unsigned label_cost = 0;
    for (size_t open = end; open-- > earliest && open + REACH >= end;) {
        const struct visit *visit = &trace->visits.items[open];
        if (visit->address < routine->room.start)
            break;
        if (!map_get(chooser->barred, visit->gap).id)
            consider_closes(chooser, open,
                            label_cost + (visit->address < routine->span.start) * COST_PADDING);
        if (line_before(trace, open)->has_cfi)
            break;
        if (line_before(trace, open)->has_label)
            label_cost = COST_BEFORE_LABEL;
    }
    return chooser->cost < COST_IMPOSSIBLE;
}

static void refuse(struct routines *routines, struct routine *routine)
{
    const struct trace *trace = routines->trace;
    size_t after = trace_first_from(trace, routine->span.end);
    size_t before = routine->steps.items[0].end_visit;
    if (!before || trace->visits.items[before - 1].address < routine->room.start)
        routine_refuse(routines, routine, routine->span.start,
                       "it starts in the middle of this line; split the line there");
    else if (after == trace->visits.count || trace->visits.items[after].address > routine->room.end)
        routine_refuse(routines, routine, routine->span.end - 1,
                       "it ends in the middle of this line; split the line there");
    else
        routine_refuse(
            routines, routine, routine->span.start,
            "it starts and ends in different conditional branches or macros, where "
            ".cfi_startproc and .cfi_endproc would not always pair up; write them by hand");
}

/* Bars each gap that only some of its visits want. Returns whether there was one. */
static bool bar_partly_wanted(const struct routines *routines, struct map *barred, bool closes)
{
    const struct trace *trace = routines->trace;
    CLEANUP(map_deinit) struct map wanted = {0};
    vector_each (routine, &routines->all)
        if (routine_is_wanted(routine))
            map_slot(&wanted, trace->visits.items[closes ? routine->close : routine->open].gap)
                ->id++;
    size_t before = barred->count;
    for (struct map_entry *entry = NULL; (entry = map_next(&wanted, entry));)
        if (entry->value.id != trace->visit_counts.items[entry->key])
            map_slot(barred, entry->key)->id = true;
    return barred->count > before;
}

void bounds_choose(struct routines *routines, struct map *barred)
{
    do {
        size_t earliest = 0;
        vector_each (routine, &routines->all) {
            if (!routine_is_wanted(routine))
                continue;
            struct chooser chooser = {routines->trace, barred, routine, COST_IMPOSSIBLE};
            if (choose_pair(&chooser, earliest))
                earliest = routine->close;
            else
                refuse(routines, routine);
        }
    } while (bar_partly_wanted(routines, barred, false) ||
             bar_partly_wanted(routines, barred, true));
}

bool bounds_refuse_nested(struct routines *routines)
{
    const struct trace *trace = routines->trace;
    CLEANUP(freep) int *depths = memory_zeroed(trace->visits.count + 1, sizeof *depths);
    vector_each (routine, &routines->all) {
        if (routine_is_wanted(routine)) {
            depths[trace->visits.items[routine->open].order + 1]++;
            depths[trace->visits.items[routine->close].order]--;
        }
    }
    for (size_t order = 1; order < trace->visits.count; order++)
        depths[order] += depths[order - 1];

    bool found = false;
    vector_each (routine, &routines->all) {
        if (routine_is_wanted(routine) && depths[trace->visits.items[routine->open].order] > 0) {
            routine_refuse(
                routines, routine, routine->span.start,
                "it is written amid another function, and this assembler allows one open "
                "FDE at a time; move it after that function");
            found = true;
        }
    }
    return found;
}
