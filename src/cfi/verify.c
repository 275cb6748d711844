#include "cfi/verify.h"

#include "cfi/findings.h"
#include "cfi/shadow.h"
#include "cfi/startup.h"

/* The wrong columns in which the inferred rule is the one that the run has confirmed. */
static register_set fixable_columns(const struct inferred *at, const struct observation *seen)
{
    if (!at->facts || !seen->wrong)
        return 0;
    struct row inferred;
    facts_row(at->facts, &inferred);
    register_set fixable = 0;
    array_each (column, COLUMNS)
        if (rules_equal(column_rule(&inferred, *column), column_rule(seen->truth, *column)))
            fixable |= REGISTER_BIT(*column);
    return fixable & seen->wrong;
}

static const char *doubt_about(const struct watched *watched, const struct inferred *at,
                               bool is_inferred)
{
    if (is_inferred && !at->facts)
        return basis_phrase(at->basis);
    if (!is_inferred && watched->frames.switches_stack)
        return JUDGEMENT_OTHER_STACK;
    return "the row does not lead to a caller";
}

static struct judgement judge(const struct watched *watched, const struct inferred *at,
                              const struct observation *seen, bool is_inferred)
{
    struct judgement judgement = {at, .wrong = seen->wrong, .claimed = seen->claimed,
                                  .observed = seen->truth};
    if (!is_inferred) {
        judgement.is_missing = !at->declared;
        judgement.fixable = fixable_columns(at, seen);
    }
    if (seen->steps.unknown && !seen->wrong && !judgement.is_missing)
        judgement.doubt = doubt_about(watched, at, is_inferred);
    return judgement;
}

/* A fault that the run has shown goes on through the code after it, as far as inference proves it.
 */
static struct judgement judge_unseen(const struct watched *watched, const struct inferred *at,
                                     const judgement_vector *before)
{
    bool undecided = false;
    register_set open = before->count ? vector_last(before)->fixable : 0;
    register_set wrong = open & inferred_faults(&watched->frames, at, &undecided);
    return (struct judgement){at, !at->declared, .wrong = wrong, .claimed = at->declared,
                              .fixable = wrong};
}

static struct audited *audit_function(struct audit *audit, struct watched *watched,
                                      const struct verify_options *options)
{
    watched_complete(watched);
    CLEANUP(vector_deinit) judgement_vector judgements = {0};
    vector_each (at, &watched->frames.instructions) {
        const struct observation *seen =
            map_get(&watched->observations, at->instruction.address).pointer;
        if (seen)
            vector_push(&judgements, judge(watched, at, seen, options->is_inferred));
        else if (at->basis != BASIS_UNREACHED)
            vector_push(&judgements, options->is_inferred ? (struct judgement){at}
                                                          : judge_unseen(watched, at, &judgements));
    }
    struct setting setting = {watched->target->module, watched->function, options->syntax};
    struct audited *audited =
        findings_add(audit, &setting, &judgements, options->is_inferred ? "inference" : "the CFI");
    audited->instructions = judgements.count;
    audited->covered = watched->observations.count;
    for (struct map_entry *entry = NULL; (entry = map_next(&watched->observations, entry));)
        step_counts_add(&audited->steps, ((const struct observation *)entry->value.pointer)->steps);
    return audited;
}

static void find_those_that_ran(const struct target *target, address_vector *entries)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&target->watched, entry));)
        if (((const struct watched *)entry->value.pointer)->observations.count)
            vector_push(entries, entry->key);
    addresses_sort_unique(entries);
}

static void audit_target(struct audit *audit, const struct target *target,
                         const struct verify_options *options)
{
    CLEANUP(vector_deinit) address_vector entries = {0};
    CLEANUP(vector_deinit) address_vector startup = {0};
    find_those_that_ran(target, &entries);
    if (entries.count && !options->is_inferred)
        startup_find(target->module, &startup);
    vector_each (entry, &entries) {
        struct watched *watched = map_get(&target->watched, *entry).pointer;
        struct audited *audited = audit_function(audit, watched, options);
        if (audited->fault_count && !options->is_inferred)
            audited->excuse = startup_excuse(&startup, watched->function);
    }
}

static bool has_run(const struct choice *choice)
{
    CLEANUP(vector_deinit) address_vector entries = {0};
    vector_each (target, &choice->targets)
        find_those_that_ran(*target, &entries);
    vector_each (watched, &choice->functions)
        if ((*watched)->observations.count)
            return true;
    return entries.count;
}

#define add_miss(result, ...)                                                                      \
    vector_push(&(result)->misses, arena_format(&(result)->audit.arena, __VA_ARGS__))

static void find_misses(struct verification *result, const struct targets *targets)
{
    vector_each (choice, &targets->functions) {
        if (!choice->functions.count)
            add_miss(result,
                     "no function matches '%s' in what the command loaded; if it was "
                     "inlined, name its host, which `asmscope asm` shows",
                     choice->text);
        else if (!has_run(choice))
            add_miss(result, "the command never called '%s'; give it input that does",
                     choice->text);
    }
    vector_each (choice, &targets->modules) {
        if (!choice->targets.count)
            add_miss(result,
                     "the command loaded no file that matches '%s'; a library goes by its "
                     "full name, so end the glob with *",
                     choice->text);
        else if (!targets->functions.count && !has_run(choice))
            add_miss(result, "the command never called into '%s'; give it input that does",
                     choice->text);
    }
    if (!result->misses.count && !result->audit.functions.count)
        add_miss(result, "no function of %s was seen to run; name some with --only",
                 targets->options->command[0]);
}

struct error *verify_run(const struct verify_options *options, struct verification *result,
                         struct warnings *warnings)
{
    CLEANUP(targets_deinit) struct targets targets;
    targets_init(&targets, options, warnings);
    struct debugger_client client = shadow_client(&targets);
    TRY(debugger_run(options->command, &client, &result->end));
    vector_each (target, &targets.all) {
        if (*target) {
            audit_target(&result->audit, *target, options);
            warnings_add_all(warnings, &module_image((*target)->module)->warnings);
        }
    }
    find_misses(result, &targets);
    return NULL;
}

void verification_deinit(struct verification *result)
{
    vector_deinit(&result->misses);
    audit_deinit(&result->audit);
}
