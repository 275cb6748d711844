#include "unwind/solve.h"

#include <stdlib.h>
#include <string.h>

/* What the paths round a loop do not keep. It only grows. */
struct loop {
    register_set changed, doubtful;
    id_vector lost_stores;
    bool partial;
};

/* What the solver keeps for each node. */
struct site {
    struct facts *arriving; /* The meet of the edges so far in this pass, or NULL. */
    struct loop *loop;      /* Where an edge leads back to. */
};

struct solver {
    struct graph *graph;
    const struct solve_options *options;
    struct solution *solution;
    struct site *sites;
    VECTOR(struct facts *) spare;
    struct arena arena;
    bool changed, reshaped, misplaced_rsp; /* In this pass. */
};

static struct facts *copy_of(struct solver *solver, const struct facts *state)
{
    struct facts *copy = solver->spare.count ? vector_pop(&solver->spare)
                                             : arena_array(&solver->arena, struct facts, 1);
    return memcpy(copy, state, state_size(state));
}

static bool is_lost(const struct loop *loop, uint32_t store)
{
    vector_each (lost, &loop->lost_stores)
        if (*lost == store)
            return true;
    return false;
}

static void enter_loop(struct facts *state, const struct loop *loop, uint32_t node)
{
    for (int reg = 0; reg < RIP; reg++)
        if (register_in(loop->changed, reg))
            state_merge_register(state, reg, node,
                                 register_in(loop->doubtful, reg) ? SYMBOL_DOUBTFUL : 0);
    size_t kept = 0;
    for (size_t i = 0; i < state->slot_count; i++)
        if (!is_lost(loop, state->slots[i].store))
            state->slots[kept++] = state->slots[i];
    state->slot_count = kept;
    state->partial |= loop->partial;
}

static void close_loop(struct solver *solver, uint32_t head, const struct facts *state)
{
    const struct facts *assumed = solver->solution->states[head];
    struct site *site = &solver->sites[head];
    struct loop *loop = site->loop = site->loop ?: arena_array(&solver->arena, struct loop, 1);
    struct loop before = *loop;
    for (int reg = 0; reg < RIP; reg++) {
        if (!value_equals(assumed->registers[reg], state->registers[reg]))
            loop->changed |= REGISTER_BIT(reg);
        if (register_in(loop->changed & (CALLEE_SAVED | REGISTER_BIT(RSP)), reg) &&
            state->registers[reg].symbol & ~assumed->registers[reg].symbol & SYMBOL_DOUBTFUL)
            loop->doubtful |= REGISTER_BIT(reg);
    }
    /* Once rsp is found to move in a loop, this pass has put it where it never is, and may have
     * lost slots by that. */
    solver->misplaced_rsp |= register_in(loop->changed & ~before.changed, RSP);
    for (size_t i = 0; i < assumed->slot_count && !solver->misplaced_rsp; i++)
        if (!state_shares_slot(assumed, &assumed->slots[i], state, head) &&
            !is_lost(loop, assumed->slots[i].store))
            vector_push(&loop->lost_stores, assumed->slots[i].store);
    loop->partial |= state->partial && !assumed->partial;
    solver->changed |= loop->changed != before.changed || loop->doubtful != before.doubtful ||
                       loop->partial != before.partial ||
                       loop->lost_stores.count != before.lost_stores.count;
}

static void remove_return(struct solver *solver, uint32_t call)
{
    graph_each_edge(edge, solver->graph, &solver->graph->nodes.items[call])
    {
        solver->reshaped |= edge->kind == EDGE_NEXT;
        edge->kind = edge->kind == EDGE_NEXT ? EDGE_REMOVED : edge->kind;
    }
}

/*
 * When two paths disagree about the frame, and one comes straight from a call, then that call does
 * not return.  Of two calls, the deeper one has arguments on the stack, and is the one to drop.
 * Returns the state to drop, or NULL.
 */
static const struct facts *impossible_of(const struct facts *a, const struct facts *b)
{
    if ((a->after_call == NO_CALL && b->after_call == NO_CALL) || !state_conflicts(a, b))
        return NULL;
    if (a->after_call != NO_CALL && b->after_call != NO_CALL)
        return a->registers[RSP].offset < b->registers[RSP].offset ? a : b;
    return a->after_call != NO_CALL ? a : b;
}

static void arrive(struct solver *solver, const struct node *from, uint32_t to,
                   const struct facts *state)
{
    bool leads_back = solver->graph->nodes.items[to].rank <= from->rank;
    struct site *site = &solver->sites[to];
    const struct facts *present = leads_back ? solver->solution->states[to] : site->arriving;
    const struct facts *impossible = present ? impossible_of(present, state) : NULL;
    if (impossible == state)
        return;
    if (!leads_back && !present) {
        site->arriving = copy_of(solver, state);
    } else if (!leads_back && impossible) {
        memcpy(site->arriving, state, state_size(state));
    } else if (!leads_back) {
        state_meet(site->arriving, state, to);
    } else if (present) {
        if (impossible)
            remove_return(solver, impossible->after_call);
        if (!solver->reshaped)
            close_loop(solver, to, state);
    }
}

/* A loop that probes the stack ends when rsp equals a limit: `cmp %r11,%rsp; jne loop`. */
static enum reg limit_of_rsp(const struct solver *solver, const struct node *branch,
                             enum edge_kind kind)
{
    const struct graph *graph = solver->graph;
    if (branch->effects.condition != (kind == EDGE_TAKEN ? IF_EQUAL : IF_NOT_EQUAL) ||
        !branch->rank)
        return NO_REGISTER;
    const struct effects *compare =
        &graph->nodes.items[graph->order.items[branch->rank - 1]].effects;
    const struct operand *a = &compare->destination, *b = &compare->source;
    if (compare->operation != OPERATION_COMPARE || a->kind != OPERAND_REGISTER ||
        b->kind != OPERAND_REGISTER || a->size != sizeof(uint64_t) ||
        instruction_end(&compare->instruction) != branch->effects.instruction.address)
        return NO_REGISTER;
    return a->reg == RSP ? b->reg : b->reg == RSP ? a->reg : NO_REGISTER;
}

static bool is_save(const struct slot *slot)
{
    return register_in(CALLEE_SAVED | REGISTER_BIT(RIP), symbol_register(slot->value.symbol));
}

/* An exception takes pushed arguments off the stack, by an amount that the code does not show. */
static bool has_pushed_arguments(const struct solver *solver, const struct facts *state)
{
    const struct slot *top = state_slot_at(state, (struct slot_address){state->registers[RSP]});
    if (!top || top->store >= solver->graph->nodes.count)
        return false;
    /* One push of anything right after the saves only aligns the stack. */
    const struct slot *above = state_slot_at(
        state, (struct slot_address){value_plus(state->registers[RSP], sizeof(uint64_t))});
    return solver->graph->nodes.items[top->store].effects.operation == OPERATION_PUSH &&
           !is_save(top) && !(above && is_save(above));
}

static void leave(struct solver *solver, const struct node *node, struct facts *state)
{
    const struct edge *first = graph_edge(solver->graph, node->first_edge);
    if (first && first->next == NO_NODE_INDEX && first->kind <= EDGE_TAKEN &&
        !node->effects.condition && !solver->sites[first->to].arriving &&
        solver->graph->nodes.items[first->to].rank > node->rank) {
        solver->sites[first->to].arriving = state;
        return;
    }
    graph_each_edge(edge, solver->graph, node)
    {
        struct value rsp = state->registers[RSP];
        enum reg limit = limit_of_rsp(solver, node, edge->kind);
        if (limit != NO_REGISTER && rsp.symbol & SYMBOL_MERGED &&
            state->registers[limit].symbol & SYMBOL_STACK)
            state->registers[RSP] = state->registers[limit];
        if (edge->kind == EDGE_HANDLER && has_pushed_arguments(solver, state))
            solver->graph->lacks_handler = true;
        else if (edge->kind != EDGE_REMOVED)
            arrive(solver, node, edge->to, state);
        state->registers[RSP] = rsp;
    }
    vector_push(&solver->spare, state);
}

static void run_node(struct solver *solver, uint32_t index)
{
    const struct solve_options *options = solver->options;
    struct solution *solution = solver->solution;
    const struct node *node = &solver->graph->nodes.items[index];
    const struct instruction *instruction = &node->effects.instruction;
    struct facts *state = TAKE(solver->sites[index].arriving);
    solution->states[index] = NULL;
    if (!state)
        return;
    if (solver->sites[index].loop)
        enter_loop(state, solver->sites[index].loop, index);

    uint32_t after_call = state->after_call;
    if (instruction->flow == FLOW_CALL) {
        bool matters = options->starts_amid || execute_depends_on_callee(state);
        execute_call(state, options->preserved_by(solver->graph->callees, instruction, matters),
                     index);
    }
    struct facts *kept = arena_copy(&solution->arena, state, state_size(state));
    kept->after_call = after_call;
    solution->states[index] = kept;
    if (instruction->flow != FLOW_CALL)
        execute(state, &node->effects, index, options->starts_amid ? &solution->loads : NULL);
    leave(solver, node, state);
}

static void forget_loops(struct solver *solver)
{
    for (size_t i = 0; i < solver->graph->nodes.count; i++) {
        if (solver->sites[i].loop)
            vector_deinit(&solver->sites[i].loop->lost_stores);
        solver->sites[i].loop = NULL;
    }
}

bool solve(struct graph *graph, const struct solve_options *options, struct solution *solution)
{
    CLEANUP(freep) struct site *sites = memory_zeroed(graph->nodes.count, sizeof *sites);
    struct solver solver = {graph, options, solution, sites, .reshaped = true};
    while ((solver.changed || solver.reshaped) && *options->budget >= graph->nodes.count) {
        *options->budget -= graph->nodes.count;
        if (solver.reshaped) {
            forget_loops(&solver);
            graph_sort(graph);
        }
        solver.changed = solver.reshaped = solver.misplaced_rsp = false;
        solution_deinit(solution);
        solution->states = arena_array(&solution->arena, const struct facts *, graph->nodes.count);
        sites[0].arriving = copy_of(&solver, options->start);
        vector_each (index, &graph->order)
            run_node(&solver, *index);
    }
    forget_loops(&solver);
    vector_deinit(&solver.spare);
    arena_deinit(&solver.arena);
    return !solver.changed && !solver.reshaped;
}

void solution_deinit(struct solution *solution)
{
    vector_deinit(&solution->loads);
    arena_deinit(&solution->arena);
    solution->states = NULL;
}
