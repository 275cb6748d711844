#include "runtime/shortcut.h"

#include "runtime/contexts.h"
#include "runtime/thread.h"

static inline void move_to(struct shadow *shadow, struct shadow_frame *frame, uint32_t node)
{
    if (shadow->graph) {
        contexts_take_pending(shadow, false);
        shadow->graph->current = node;
    }
    shadow->top = frame;
}

KEEPS_REGISTERS bool shortcut_return(uint32_t destination)
{
    struct thread *thread = thread_self();
    struct shadow *shadow = &thread->shadow;
    uint64_t rsp = thread->registers[RSP];
    struct shadow_frame *frame = shadow->top;
    for (; frame->rsp < rsp; frame--)
        if (frame->is_open)
            return false;
    if (frame->function != destination / DESTINATION_UNIT || rsp < frame->floor ||
        frame->context == GRAPH_TALLY)
        return false;
    move_to(shadow, frame, frame->node);
    return true;
}

static inline bool go_in(struct shadow *shadow, struct shadow_frame *below, int32_t site,
                         uint32_t destination, uint64_t rsp)
{
    struct graph_key key = {below->context, below->function, site, destination / DESTINATION_UNIT};
    uint32_t number = GRAPH_ROOT, context = GRAPH_ROOT;
    if (key.parent == GRAPH_TALLY || below >= shadow->base + SHADOW_DEPTH_LIMIT / 2)
        return false;
    if (shadow->graph) {
        number = contexts_find(shadow, &key);
        if (!number)
            return false;
        contexts_node(shadow, number)->self[GRAPH_CALLS]++;
        context = contexts_node(shadow, number)->context;
    }
    move_to(shadow, below + 1, number);
    below[1] = (struct shadow_frame){
        below->floor, rsp, key.function, site, number, context, destination & DESTINATION_STUB};
    return true;
}

KEEPS_REGISTERS bool shortcut_call_or_jump(uint32_t destination)
{
    struct thread *thread = thread_self();
    struct shadow *shadow = &thread->shadow;
    struct shadow_frame *top = shadow->top;
    uint64_t rsp = thread->registers[RSP];
    int32_t site = shadow->site;
    if (rsp < top->floor)
        return false;
    if (shadow->departure == BY_CALL) {
        if (rsp + sizeof rsp > top->rsp)
            return false;
    } else if (top->function == destination / DESTINATION_UNIT) {
        return rsp <= top->rsp;
    } else if (rsp != top->rsp || top[-1].rsp == rsp || top->is_open || top->is_guessed) {
        return false; /* It is not the first tail call of its frame. */
    } else if (top->is_stub) {
        site = top->site;
        top--;
    }
    return go_in(shadow, top, site, destination, rsp);
}
