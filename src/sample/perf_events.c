#include "sample/perf_events.h"

#include "base/spelling.h"
#include "base/text.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#define HARDWARE(name, id)                                                                         \
    {                                                                                              \
        name, .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##id                             \
    }
#define SOFTWARE(name, id, ...)                                                                    \
    {                                                                                              \
        name, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id, __VA_ARGS__                \
    }
#define CACHE_EVENT(name, cache, operation, result)                                                \
    {                                                                                              \
        name, .type = PERF_TYPE_HW_CACHE,                                                          \
              .config = PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                        PERF_COUNT_HW_CACHE_RESULT_##result << 16                                  \
    }
#define CACHE(name, cache)                                                                         \
    CACHE_EVENT(name "-loads", cache, READ, ACCESS),                                               \
        CACHE_EVENT(name "-load-misses", cache, READ, MISS),                                       \
        CACHE_EVENT(name "-stores", cache, WRITE, ACCESS),                                         \
        CACHE_EVENT(name "-store-misses", cache, WRITE, MISS),                                     \
        CACHE_EVENT(name "-prefetches", cache, PREFETCH, ACCESS),                                  \
        CACHE_EVENT(name "-prefetch-misses", cache, PREFETCH, MISS)

static const struct perf_event generic_events[] = {
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("bus-cycles", BUS_CYCLES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
    HARDWARE("ref-cycles", REF_CPU_CYCLES),
    SOFTWARE("cpu-clock", CPU_CLOCK),
    SOFTWARE("task-clock", TASK_CLOCK),
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ, .rare = true),
    SOFTWARE("alignment-faults", ALIGNMENT_FAULTS, .rare = true),
    SOFTWARE("emulation-faults", EMULATION_FAULTS, .rare = true),
    SOFTWARE("context-switches", CONTEXT_SWITCHES, .in_kernel = true),
    SOFTWARE("cgroup-switches", CGROUP_SWITCHES, .in_kernel = true),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS, .rare = true, .in_kernel = true),
    CACHE("L1-dcache", L1D),
    CACHE("L1-icache", L1I),
    CACHE("LLC", LL),
    CACHE("dTLB", DTLB),
    CACHE("iTLB", ITLB),
    CACHE("branch", BPU),
    CACHE("node", NODE),
};

static const struct {
    const char *alias, *name;
} aliases[] = {
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"idle-cycles-frontend", "stalled-cycles-frontend"},
    {"idle-cycles-backend", "stalled-cycles-backend"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
};

const struct perf_event *perf_events_generic(size_t *count)
{
    *count = ARRAY_LENGTH(generic_events);
    return generic_events;
}

static bool find_generic(const char *name, struct perf_event *event)
{
    array_each (other, aliases)
        if (strcasecmp(name, other->alias) == 0)
            name = other->name;
    array_each (generic, generic_events) {
        if (strcasecmp(name, generic->name) == 0) {
            *event = *generic;
            return true;
        }
    }
    return false;
}

/* `r01c2`: the value of the processor's event select register. */
static bool parse_raw(const char *name, struct perf_event *event)
{
    const char *digits = name + (strncasecmp(name, "r0x", 3) == 0 ? 3 : 1);
    size_t count = strlen(digits);
    if ((*name != 'r' && *name != 'R') || !count || count > 2 * sizeof event->config ||
        strspn(digits, "0123456789abcdefABCDEF") != count)
        return false;
    *event = (struct perf_event){.type = PERF_TYPE_RAW, .config = strtoull(digits, NULL, 16)};
    snprintf(event->name, sizeof event->name, "r%04" PRIx64, event->config);
    return true;
}

static struct error *no_such_event(const char *name)
{
    if (strpbrk(name, ":/"))
        return error_new("there is no event '%s': modifiers, tracepoints and PMU terms are not "
                         "supported; use a plain name or a raw code, and --no-kernel for :u",
                         name);
    struct spelling_guess guess = {.typed = name};
    array_each (generic, generic_events)
        spelling_consider(&guess, generic->name);
    if (guess.best)
        return error_new("there is no event '%s'; did you mean %s?", name, guess.best);
    return error_new("there is no event '%s'; use one of perf's generic names, such as cycles, "
                     "cpu-clock or page-faults, or a raw code such as r01c2",
                     name);
}

static struct error *add_event(perf_events *events, const char *name)
{
    struct perf_event event;
    if (!find_generic(name, &event) && !parse_raw(name, &event))
        return no_such_event(name);
    vector_each (earlier, events)
        if (string_equals(earlier->name, event.name))
            return NULL;
    if (events->count == PERF_EVENTS_LIMIT)
        return error_new("%s is one event too many; choose at most %d", name, PERF_EVENTS_LIMIT);
    vector_push(events, event);
    return NULL;
}

struct error *perf_events_parse(const char *list, perf_events *events)
{
    if (!list[strspn(list, ", ")])
        return no_such_event(list);
    CLEANUP(freep) char *names = string_copy(list);
    for (char *rest = names, *name; (name = strsep(&rest, ", "));)
        if (*name)
            TRY(add_event(events, name));
    return NULL;
}

bool perf_events_need_hardware(const struct perf_event *event)
{
    return event->type != PERF_TYPE_SOFTWARE;
}

char *perf_events_name(uint32_t type, uint64_t config)
{
    array_each (event, generic_events)
        if (event->type == type && event->config == config)
            return string_copy(event->name);
    return string_format("event-%u-%llx", type, (unsigned long long)config);
}
