#include "runtime/costs.h"

#include "x86/access.h"

struct step_costs costs_of_instruction(const struct lifted *lifted)
{
    struct access_summary does = x86_accesses((struct bytes){lifted->bytes, lifted->length});
    return (struct step_costs){true, does.repeats, does.reads, does.writes, does.branch};
}

void costs_add_step(struct block_costs *costs, struct step_costs step)
{
    costs->amounts[GRAPH_INSTRUCTIONS] += step.is_instruction;
    costs->amounts[GRAPH_READS] += step.repeats ? 0 : step.reads;
    costs->amounts[GRAPH_WRITES] += step.repeats ? 0 : step.writes;
    costs->amounts[GRAPH_CONDITIONAL] += step.branch == BRANCH_CONDITIONAL;
    costs->amounts[GRAPH_INDIRECT] += step.branch == BRANCH_INDIRECT;
}

void costs_cut(struct thread *thread, const struct block *block, struct cut cut,
               uint64_t iterations)
{
    struct block_costs costs = {.amounts[GRAPH_NOT_TAKEN] = !cut.was_counted && block->counts_fall};
    for (size_t i = 0; i < block->step_count; i++)
        if (cut.was_counted == (i >= cut.executed))
            costs_add_step(&costs, block->steps[i].costs);

    uint64_t *pending = thread->shadow.graph->pending;
    for (int cost = 0; cost < GRAPH_CALLS; cost++)
        pending[cost] += cut.was_counted ? -(uint64_t)costs.amounts[cost] : costs.amounts[cost];
    if (iterations) {
        pending[GRAPH_READS] -= iterations * block->steps[cut.executed].costs.reads;
        pending[GRAPH_WRITES] -= iterations * block->steps[cut.executed].costs.writes;
    }
}
