#include "cfi/check.h"

#include "cfi/findings.h"
#include "cfi/startup.h"
#include "code/search.h"

/* What is kept from one function of a module to the next. */
struct checker {
    struct audit *audit;
    struct setting setting;
    struct inference *inference;
    register_set columns;
    address_vector startup;
    judgement_vector judgements;
};

static void checker_deinit(struct checker *checker)
{
    if (checker->inference)
        inference_destroy(TAKE(checker->inference));
    vector_deinit(&checker->startup);
    vector_deinit(&checker->judgements);
}

static void enter_module(struct checker *checker, struct module *module)
{
    checker_deinit(checker);
    checker->setting.module = module;
    checker->inference = inference_create(module, true);
    checker->columns = judgement_columns(module);
    startup_find(module, &checker->startup);
}

static void judge(struct checker *checker, const struct inferred_function *frames)
{
    const struct function *function = checker->setting.function;
    judgement_vector *judgements = &checker->judgements;
    judgements->count = 0;
    struct judgement judgement;
    vector_each (instruction, &frames->instructions)
        if (judgement_by_facts(frames, instruction, checker->columns, &judgement))
            vector_push(judgements, judgement);

    const struct inferred *entry = inferred_at(frames, function->entry);
    if (function->origin != FUNCTION_STUB &&
        !judgement_is_declared_code(checker->setting.module, function) &&
        !judgement_acts_as_code(frames, function)) {
        vector_each (one, judgements)
            *one = (struct judgement){one->at, .doubt = "it has no FDE, but it may be data"};
    } else if (!judgements->count && entry) {
        vector_push(judgements,
                    {entry, !entry->declared, entry->declared ? basis_phrase(entry->basis) : NULL});
    }
}

static void check_function(struct checker *checker, const struct function *function, bool by_name)
{
    CLEANUP(inferred_function_deinit) struct inferred_function frames = {0};
    checker->setting.function = function;
    inference_run(checker->inference, function, NULL, &frames);
    judge(checker, &frames);
    if (!checker->judgements.count && !by_name)
        return;
    if (!checker->judgements.count && frames.instructions.count)
        vector_push(&checker->judgements,
                    {frames.instructions.items, .doubt = basis_phrase(BASIS_UNREACHED)});

    struct audited *audited =
        findings_add(checker->audit, &checker->setting, &checker->judgements, "the CFI");
    audited->excuse = audited->fault_count ? startup_excuse(&checker->startup, function) : NULL;
    audited->instructions = checker->judgements.count;
    vector_each (judgement, &checker->judgements)
        audited->covered += !judgement->is_missing && !judgement->doubt;
}

struct error *check_library(struct audit *audit, struct library *library, const char *function,
                            enum x86_syntax syntax)
{
    CLEANUP(search_deinit) struct search search = {0};
    TRY(search_library(&search, library, function, false));
    CLEANUP(checker_deinit) struct checker checker = {audit, {.syntax = syntax}};
    vector_each (found, &search.findings) {
        if (found->module != checker.setting.module)
            enter_module(&checker, found->module);
        if (found->function != checker.setting.function &&
            (function || found->function->origin != FUNCTION_STUB))
            check_function(&checker, found->function, function);
    }
    return NULL;
}
