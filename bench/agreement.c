/*
 * Usage: agreement FILE. Infers the frames of FILE's compiled code with its CFI hidden, and holds
 * them against that CFI. Prints how many instructions agree, are unknown, and disagree.
 */
#include "base/text.h"
#include "code/library.h"
#include "unwind/infer.h"

#include <inttypes.h>
#include <stdio.h>

struct counts {
    uint64_t agreeing, unknown, disagreeing;
};

/* CFI that was written by hand is no oracle. */
static bool is_compiled(struct module *module, const struct function *function)
{
    const struct place *place = module_place_at(module, function->entry);
    const char *file = place && place->file ? place->file : "";
    return function->origin != FUNCTION_STUB && !string_ends_with(file, ".S") &&
           !string_ends_with(file, ".s");
}

/* A guess is held to account like any other row, though `cfi check` would refute nothing by it. */
static void count_instruction(struct counts *counts, const struct inferred_function *frames,
                              struct inferred instruction)
{
    if (instruction.basis == BASIS_ASSUMED)
        instruction.basis = BASIS_ENTRY;
    bool undecided = !instruction.facts;
    if (inferred_faults(frames, &instruction, &undecided))
        counts->disagreeing++;
    else if (undecided)
        counts->unknown++;
    else
        counts->agreeing++;
}

static void count_function(struct counts *counts, struct module *module,
                           struct inference *inference, const struct function *function)
{
    CLEANUP(inferred_function_deinit) struct inferred_function frames = {0};
    inference_run(inference, function, NULL, &frames);
    vector_each (each, &frames.instructions) {
        struct inferred instruction = *each;
        instruction.declared = frames_row(module_frames(module), each->instruction.address);
        if (instruction.declared && !each->instruction.padding)
            count_instruction(counts, &frames, instruction);
    }
}

static void count_module(struct counts *counts, struct module *module)
{
    CLEANUP(inference_destroyp) struct inference *inference = inference_create(module, false);
    CLEANUP(vector_deinit) function_vector functions = {0};
    module_functions(module, &functions);
    vector_each (function, &functions)
        if (is_compiled(module, *function))
            count_function(counts, module, inference, *function);
}

int main(int argc, char **argv)
{
    CLEANUP(library_deinit) struct library library = {0};
    CLEANUP(error_destroyp)
    struct error *error =
        argc == 2 ? library_add_file(&library, argv[1]) : error_new("usage: agreement FILE");
    if (error) {
        (void)fprintf(stderr, "%s\n", error->message);
        return 2;
    }
    struct counts counts = {0};
    vector_each (module, &library.modules)
        count_module(&counts, *module);
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", counts.agreeing, counts.unknown,
           counts.disagreeing);
    return 0;
}
