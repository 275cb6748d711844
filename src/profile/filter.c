#include "profile/filter.h"

#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LISTED = 12 };

/* What a filter may call a thread, process or module. */
struct candidate {
    const char *name;
    const char *path; /* Of a module. */
    uint32_t id;      /* Of the others. */
};

typedef struct candidate describe_row(const struct profile *, const struct profile_row *);

static struct candidate describe_thread(const struct profile *profile,
                                        const struct profile_row *row)
{
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    return (struct candidate){thread->name, .id = thread->thread_id};
}

static struct candidate describe_process(const struct profile *profile,
                                         const struct profile_row *row)
{
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    return (struct candidate){thread->process_name, .id = thread->process_id};
}

static struct candidate describe_module(const struct profile *profile,
                                        const struct profile_row *row)
{
    uint32_t location = profile->nodes.items[row->stack].location;
    uint32_t function = profile->locations.items[location].function;
    uint32_t module = profile->functions.items[function].module;
    return (struct candidate){profile->modules.items[module].name,
                              profile->modules.items[module].path};
}

/* A name such as `[vdso]` is not only a glob. */
static bool word_matches(const char *word, const char *name)
{
    return string_equals(word, name) || fnmatch(word, name, 0) == 0;
}

/* `libc` for `libc.so.6`, as tables show it. */
static bool word_names_library(const char *word, const char *name)
{
    const char *rest = string_starts_with(name, word) ? name + strlen(word) : "";
    return string_equals(rest, ".so") || string_starts_with(rest, ".so.");
}

static bool word_accepts(const char *word, struct candidate candidate)
{
    if (word_matches(word, candidate.name))
        return true;
    if (candidate.path)
        return strchr(word, '/') ? word_matches(word, candidate.path)
                                 : word_names_library(word, candidate.name);
    char id[sizeof "4294967295"];
    snprintf(id, sizeof id, "%u", candidate.id);
    return string_equals(word, id);
}

static bool list_accepts(const char *list, struct candidate candidate)
{
    if (word_accepts(list, candidate)) /* A name may hold a comma. */
        return true;
    CLEANUP(freep) char *words = string_copy(list);
    for (char *rest = words, *word; (word = strsep(&rest, ","));)
        if (word_accepts(word + strspn(word, " "), candidate))
            return true;
    return false;
}

typedef VECTOR(struct candidate) candidates;

static struct error *nothing_matches(const char *kind, const char *list, const candidates *refused,
                                     bool narrowed)
{
    CLEANUP(text_deinit) struct text known = {0};
    for (size_t i = 0; i < refused->count && i < MAX_LISTED; i++) {
        text_add_format(&known, "%s%s", i ? ", " : "", refused->items[i].name);
        if (!refused->items[i].path)
            text_add_format(&known, " (%u)", refused->items[i].id);
    }
    if (refused->count > MAX_LISTED)
        text_add_format(&known, " and %zu more", refused->count - MAX_LISTED);
    return error_of_kind(ERROR_NO_MATCH, "no %s that ran%s matches '%s'; %s%s", kind,
                         narrowed ? " under the other filters" : "", list,
                         refused->count ? "choose from " : "the profile is empty",
                         text_string(&known));
}

/* Adds to `all` what the rows were called. */
static void keep_accepted(const struct profile *profile, id_vector *rows, const char *list,
                          describe_row *describe, candidates *all)
{
    CLEANUP(interner_deinit) struct interner seen = {0};
    CLEANUP(freep) bool *accepted = memory_zeroed(rows->count, sizeof *accepted);
    size_t kept = 0;
    vector_each (row, rows) {
        struct candidate candidate = describe(profile, &profile->rows.items[*row]);
        uint64_t key[] = {(uintptr_t)candidate.name, (uintptr_t)candidate.path, candidate.id};
        uint32_t number = interner_add(&seen, key, sizeof key);
        if (number == all->count) {
            vector_push(all, candidate);
            accepted[number] = list_accepts(list, candidate);
        }
        if (accepted[number])
            rows->items[kept++] = *row;
    }
    rows->count = kept;
}

static struct error *narrow(struct selection *selection, const char *kind, const char *list,
                            describe_row *describe)
{
    if (!list)
        return NULL;
    CLEANUP(vector_deinit) candidates all = {0}, of_contexts = {0};
    keep_accepted(selection->profile, &selection->rows, list, describe, &all);
    keep_accepted(selection->profile, &selection->contexts, list, describe, &of_contexts);
    if (!selection->rows.count)
        return nothing_matches(kind, list, &all, selection->filtered);
    selection->filtered = true;
    return NULL;
}

static bool has_cost(const struct profile *profile, uint32_t row)
{
    for (size_t metric = 0; metric < profile->metrics.count; metric++)
        if (profile_cost(profile, row, metric))
            return true;
    return false;
}

void selection_init_all(struct selection *selection, const struct profile *profile)
{
    *selection = (struct selection){profile};
    for (uint32_t row = 0; row < profile->rows.count; row++)
        if (has_cost(profile, row))
            vector_push(profile->rows.items[row].kind == ROW_PLAIN ? &selection->rows
                                                                   : &selection->contexts,
                        row);
}

static bool is_pruned(const struct selection *selection)
{
    vector_each (row, &selection->contexts)
        if (selection->profile->rows.items[*row].kind != ROW_CONTEXT)
            return true;
    return false;
}

struct error *selection_init(struct selection *selection, const struct profile *profile,
                             const struct filter *filter)
{
    selection_init_all(selection, profile);
    TRY(narrow(selection, "process", filter->process, describe_process));
    TRY(narrow(selection, "thread", filter->thread, describe_thread));
    if (filter->module && is_pruned(selection))
        selection->contexts.count = 0;
    return narrow(selection, "module", filter->module, describe_module);
}

void selection_deinit(struct selection *selection)
{
    vector_deinit(&selection->rows);
    vector_deinit(&selection->contexts);
}
