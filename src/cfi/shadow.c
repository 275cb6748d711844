#include "cfi/shadow.h"

#include "cfi/activation.h"

#include <stdlib.h>

/* How often a breakpoint may be hit in vain, for each call that the options allow. */
enum { PATIENCE_PER_CALL = 100 };

struct shadow {
    struct stage *stage;
    VECTOR(struct activation *) stack;
    struct activation *stepped; /* The innermost, unless it waits. */
};

/* A scene with the threads in it. */
struct stage {
    struct scene scene;
    VECTOR(struct shadow *) shadows;
    struct map vain_hits; /* By address. */
};

static void end_innermost(struct shadow *shadow)
{
    activation_end(vector_pop(&shadow->stack));
    shadow->stepped = NULL;
}

static bool has_breakpoint_in(const struct activation *activation, const struct placement *code)
{
    for (struct map_entry *wait = NULL; (wait = map_next(&activation->waits, wait));)
        if (placement_holds(code, wait->key))
            return true;
    return placement_holds(code, activation->entry.value);
}

/* Ends the activations of any thread that wait for something in that code. */
static void give_up_within(void *context, const struct placement *code)
{
    struct stage *stage = context;
    vector_each (each, &stage->shadows) {
        struct shadow *shadow = *each;
        size_t kept = 0;
        vector_each (activation, &shadow->stack) {
            if (*activation != shadow->stepped && has_breakpoint_in(*activation, code))
                activation_end(*activation);
            else
                shadow->stack.items[kept++] = *activation;
        }
        shadow->stack.count = kept;
    }
}

/* Recursion and other threads hit the breakpoints of an activation that waits. */
static void note_vain_hit(struct stage *stage, struct run_addr address)
{
    union map_value *hits = map_slot(&stage->vain_hits, address.value);
    if (++hits->id > PATIENCE_PER_CALL * stage->scene.targets->options->calls)
        give_up_within(stage, &(struct placement){address, {address.value + 1}});
}

static void survey(struct stage *stage, const struct debugged_thread *thread)
{
    scene_survey(&stage->scene, thread->id, (struct scene_listener){stage, give_up_within});
}

/* After a call that does not return there may be data, which a breakpoint would spoil. */
static void wait_for_return(struct activation *caller, const struct registers *registers)
{
    const struct instruction *call = &caller->instruction;
    const struct inferred *next =
        watched_at(caller->position.watched, instruction_end(call), false);
    if (next && next->basis != BASIS_UNREACHED)
        activation_wait_at(caller, (struct run_addr){caller->address.value + call->length},
                           registers->values[RSP] + sizeof(uint64_t));
}

/* How a thread came to where it is. */
struct arrival {
    enum ground ground;              /* For taking it to be at an entry. */
    const struct activation *caller; /* That has just called it, or NULL. */
};

/* Finds out whether the last step has left the activation, which then waits or ends. */
static struct arrival follow_step(struct shadow *shadow, const struct registers *registers,
                                  struct position position)
{
    struct activation *activation = shadow->stepped;
    const struct instruction *instruction = &activation->instruction;
    uint64_t rip = registers->values[RIP], rsp = registers->values[RSP];
    uint64_t cfa = activation->caller.values[RSP];
    bool has_moved = position.watched != activation->position.watched;
    struct arrival arrival = {GROUND_NONE};

    /* A call of the next instruction only pushes its address. */
    if (instruction->flow == FLOW_CALL && rip != activation->address.value + instruction->length) {
        wait_for_return(activation, registers);
        shadow->stepped = NULL;
        return (struct arrival){GROUND_CERTAIN, activation};
    }
    if (rsp >= cfa && rip == activation->caller.values[RIP]) {
        activation->ground = GROUND_CERTAIN;
    } else if (rsp > cfa || instruction->flow == FLOW_RETURN) {
        if (activation->ground != GROUND_CERTAIN)
            activation->ground = GROUND_NONE;
    } else if (has_moved && position.watched && rsp + sizeof rsp == cfa &&
               position.address == position.watched->function->entry) {
        arrival.ground = activation->ground; /* A tail call. */
    } else if (position.watched &&
               !(has_moved && activation->position.watched->frames.switches_stack)) {
        return arrival;
    }
    end_innermost(shadow);
    return arrival;
}

static bool wake(struct shadow *shadow, const struct registers *registers)
{
    for (size_t i = shadow->stack.count; i-- > 0;) {
        struct activation *activation = shadow->stack.items[i];
        if (activation_wake(activation, registers)) {
            while (shadow->stack.count > i + 1)
                end_innermost(shadow);
            shadow->stepped = activation;
            return true;
        }
    }
    return false;
}

/* A call at this depth shows that the activations at it and below it are over. */
static bool end_those_left(struct shadow *shadow, const struct registers *registers)
{
    size_t count = shadow->stack.count;
    while (shadow->stack.count && (*vector_last(&shadow->stack))->caller.values[RSP] <=
                                      registers->values[RSP] + sizeof(uint64_t))
        end_innermost(shadow);
    return shadow->stack.count < count;
}

static bool begin(struct shadow *shadow, const struct registers *registers,
                  struct position position, struct arrival arrival)
{
    struct scene *scene = &shadow->stage->scene;
    struct run_addr here = {registers->values[RIP]};
    if (!position.watched || (!arrival.ground && !map_get(&scene->gates, here.value).id))
        return false;
    union map_value *calls = map_slot(&position.watched->target->calls, position.address);
    if (calls->id >= scene->targets->options->calls) {
        scene_close_gate(scene, here);
        return false;
    }
    calls->id++;
    if (arrival.caller) /* Now it is known that calls land here, also those that we do not step. */
        scene_open_gate(scene, here);
    else if (!arrival.ground && watched_is_entry(position.watched, position.address))
        arrival.ground = GROUND_INFERRED;

    struct activation *activation = activation_begin(scene, registers, arrival.ground);
    if (!activation)
        return false;
    if (arrival.caller && arrival.caller->position.watched == position.watched &&
        position.address != position.watched->function->entry) {
        activation->is_local = true;
        activation->outer_caller =
            arrival.caller->is_local ? arrival.caller->outer_caller : arrival.caller->caller;
    }
    vector_push(&shadow->stack, activation);
    shadow->stepped = activation;
    return true;
}

static struct shadow *shadow_of(struct debugged_thread *thread)
{
    if (!thread->client) {
        struct shadow *shadow = thread->client = memory_zeroed(1, sizeof *shadow);
        shadow->stage = thread->space->client;
        vector_push(&shadow->stage->shadows, shadow);
    }
    return thread->client;
}

static bool arrive(struct debugged_thread *thread, const struct registers *registers)
{
    struct shadow *shadow = shadow_of(thread);
    struct stage *stage = shadow->stage;
    struct run_addr here = {registers->values[RIP]};
    if (map_get(&stage->scene.hooks, here.value).id)
        survey(stage, thread);
    struct position position = scene_position(&stage->scene, here);
    bool was_stepping = shadow->stepped;
    struct arrival arrival = {GROUND_NONE};
    if (was_stepping)
        arrival = follow_step(shadow, registers, position);

    if (!shadow->stepped && !wake(shadow, registers)) {
        if (end_those_left(shadow, registers))
            arrival.caller = NULL;
        if (!begin(shadow, registers, position, arrival) && !was_stepping)
            note_vain_hit(stage, here);
    }
    if (shadow->stepped && !position.watched)
        end_innermost(shadow);
    if (shadow->stepped && !activation_visit(shadow->stepped, thread, registers, position))
        activation_wait_at_frontier(TAKE(shadow->stepped));
    return shadow->stepped;
}

static void divert(struct debugged_thread *thread, const struct registers *registers)
{
    struct shadow *shadow = shadow_of(thread);
    struct run_addr here = {registers->values[RIP]};
    /* At its entry it could not be told from a later call, so it begins anew there. */
    if (here.value == shadow->stepped->entry.value)
        end_innermost(shadow);
    else
        activation_wait_at(TAKE(shadow->stepped), here, registers->values[RSP]);
}

static void end_thread(struct debugged_thread *thread)
{
    CLEANUP(freep) struct shadow *shadow = thread->client;
    while (shadow->stack.count)
        end_innermost(shadow);
    vector_deinit(&shadow->stack);
    struct stage *stage = shadow->stage;
    vector_each (other, &stage->shadows) {
        if (*other == shadow) {
            *other = vector_pop(&stage->shadows);
            break;
        }
    }
}

static void begin_space(void *context, struct debugged_thread *thread)
{
    struct stage *stage = thread->space->client = memory_get(sizeof *stage);
    *stage = (struct stage){{context, &thread->space->breakpoints}};
    survey(stage, thread);
}

static void end_space(struct debugged_space *space)
{
    CLEANUP(freep) struct stage *stage = space->client;
    scene_deinit(&stage->scene);
    vector_deinit(&stage->shadows);
    map_deinit(&stage->vain_hits);
}

struct debugger_client shadow_client(struct targets *targets)
{
    return (struct debugger_client){targets, begin_space, end_space, arrive, divert, end_thread};
}
