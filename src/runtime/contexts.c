#include "runtime/contexts.h"

/* `context` is GRAPH_ROOT for a context of its own. */
static uint32_t add(struct shadow *shadow, const struct graph_key *key, uint32_t context)
{
    uint32_t number = shadow->graph->node_count, *bucket = contexts_bucket(shadow, key);
    if (number == graph_node_limit(tracking.contexts)) {
        shadow->is_full = true;
        return GRAPH_ROOT;
    }
    struct graph_node *node = contexts_node(shadow, number);
    node->key = *key;
    node->context = context ?: number;
    node->next = *bucket;
    *bucket = number;
    atomic_signal_fence(memory_order_release);
    shadow->graph->node_count++;
    return number;
}

/*
 * If the same call is further up, and every call since has also been made before that one, the
 * chain up to there already has all the calls that this one has. It then stands for this one too.
 */
static uint32_t add_context(struct shadow *shadow, const struct graph_key *key)
{
    bool only_repeats = true;
    uint32_t same = key->parent;
    for (; same && !contexts_same_call(&contexts_node(shadow, same)->key, key);
         same = contexts_node(shadow, same)->key.parent)
        only_repeats &= contexts_node(shadow, same)->is_repeat;
    uint32_t number = add(shadow, key, only_repeats ? same : GRAPH_ROOT);
    contexts_node(shadow, number)->is_repeat = same;
    shadow->context_count++;
    return number;
}

static uint32_t tally_of(struct shadow *shadow, uint32_t caller, int32_t site, uint32_t function)
{
    struct graph_key key = {GRAPH_TALLY, caller, site, function};
    return contexts_find(shadow, &key) ?: add(shadow, &key, GRAPH_TALLY);
}

static void start_running(const struct shadow *shadow, struct graph_node *node)
{
#pragma GCC unroll 8
    for (int cost = 0; cost < GRAPH_COSTS; cost++)
        node->since[cost] = shadow->graph->outside[cost];
    atomic_signal_fence(memory_order_release);
    node->is_running = true;
}

static void stop_running(const struct shadow *shadow, struct graph_node *node)
{
    node->is_running = false;
    atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 8
    for (int cost = 0; cost < GRAPH_COSTS; cost++)
        node->total[cost] += shadow->graph->outside[cost] - node->since[cost];
}

/* Only the outermost activation counts, and only if the tree does not show it. */
static void activate(const struct shadow *shadow, uint32_t tally, bool is_outside)
{
    struct graph_node *node = contexts_node(shadow, tally);
    if (!node->activations++ && is_outside)
        start_running(shadow, node);
}

static void deactivate(const struct shadow *shadow, uint32_t tally)
{
    struct graph_node *node = contexts_node(shadow, tally);
    if (!--node->activations && node->is_running)
        stop_running(shadow, node);
}

static bool leads_out(const struct shadow_frame *frame)
{
    return frame->context == GRAPH_TALLY && frame[-1].context != GRAPH_TALLY;
}

static void open_frame(struct shadow *shadow, struct shadow_frame *frame)
{
    frame->is_open = true;
    if (frame->is_signal)
        return;
    struct graph_node *node = contexts_node(shadow, frame->node);
    if (!node->call_tally) {
        node->call_tally = tally_of(shadow, node->key.caller, node->key.site, node->key.function);
        node->site_tally = tally_of(shadow, node->key.caller, node->key.site, NO_FUNCTION);
        node->function_tally = tally_of(shadow, NO_FUNCTION, 0, node->key.function);
    }
    bool is_outside = frame->context == GRAPH_TALLY;
    activate(shadow, node->call_tally, is_outside);
    activate(shadow, node->site_tally, is_outside);
    activate(shadow, node->function_tally, is_outside);
    if (leads_out(frame))
        start_running(shadow, contexts_node(shadow, frame[-1].context));
}

void contexts_close(struct shadow *shadow, struct shadow_frame *frame)
{
    frame->is_open = false;
    if (frame->is_signal)
        return;
    const struct graph_node *node = contexts_node(shadow, frame->node);
    deactivate(shadow, node->call_tally);
    deactivate(shadow, node->site_tally);
    deactivate(shadow, node->function_tally);
    if (leads_out(frame))
        stop_running(shadow, contexts_node(shadow, frame[-1].context));
}

/* Frames in the tree are opened only now, so that a thread which stays in it pays nothing. */
static void open_up_to(struct shadow *shadow, struct shadow_frame *last)
{
    struct shadow_frame *frame = last;
    while (frame - 1 > shadow->base && !frame[-1].is_open)
        frame--;
    for (; frame <= last; frame++)
        open_frame(shadow, frame);
}

static void enter(struct shadow *shadow, struct shadow_frame *frame, uint32_t context_limit)
{
    const struct shadow_frame *below = frame - 1;
    struct graph_key key = {below->context, below->function, frame->site, frame->function};
    uint32_t number = frame->is_signal ? below->node : contexts_find(shadow, &key);
    if (!number && key.parent != GRAPH_TALLY &&
        (shadow->context_count < context_limit || key.parent == GRAPH_ROOT))
        number = add_context(shadow, &key);
    frame->node = number ?: tally_of(shadow, key.caller, key.site, key.function);

    struct graph_node *node = contexts_node(shadow, frame->node);
    frame->context = node->context;
    if (frame->is_guessed)
        node->is_guessed = true;
    if (frame->context == GRAPH_TALLY)
        open_up_to(shadow, frame);
}

void contexts_enter(struct shadow *shadow, struct shadow_frame *frame)
{
    enter(shadow, frame, tracking.contexts);
}

void contexts_init(struct shadow *shadow, struct graph *graph)
{
    enum { FEWEST_BUCKETS = 1 << 16 };
    uint32_t buckets = FEWEST_BUCKETS;
    while (buckets < tracking.contexts * GRAPH_GROWTH / 2)
        buckets *= 2;
    shadow->graph = graph;
    shadow->buckets = (uint32_t *)&graph_nodes(graph)[graph_node_limit(tracking.contexts)];
    shadow->bucket_mask = buckets - 1;
    shadow->context_count = shadow->next_growth = 0;
    graph->node_count = GRAPH_ROOT + 1;
    for (struct shadow_frame *frame = shadow->base + 1; frame <= shadow->top; frame++) {
        frame->is_open = false;
        contexts_enter(shadow, frame);
    }
    graph->current = shadow->top->node;
}

void contexts_count_call(struct shadow *shadow)
{
    contexts_node(shadow, shadow->top->node)->self[GRAPH_CALLS]++;
    shadow->graph->outside[GRAPH_CALLS] += shadow->top->context == GRAPH_TALLY;
}

/*
 * Takes the present chain into the tree. This happens every so many instructions outside, so the
 * tree grows where they are spent. The pause is such that a fixed part of the remaining room is
 * used each time that the run doubles in length.
 */
static void grow(struct shadow *shadow, uint64_t now)
{
    enum { HEAD_START = 1 << 25, THRIFT = 4 };
    uint32_t limit = tracking.contexts * GRAPH_GROWTH, before = shadow->context_count;
    struct shadow_frame *frame = shadow->top;
    for (; frame->context == GRAPH_TALLY; frame--)
        contexts_close(shadow, frame);
    while (++frame <= shadow->top)
        enter(shadow, frame, limit);
    shadow->graph->current = shadow->top->node;

    uint32_t count = shadow->context_count;
    shadow->next_growth =
        count < limit ? now + (now + HEAD_START) / (limit - count) * THRIFT * (count - before)
                      : UINT64_MAX;
}

void contexts_charge(struct shadow *shadow)
{
    struct graph *graph = shadow->graph;
    uint64_t now = graph->outside[GRAPH_INSTRUCTIONS] + graph->pending[GRAPH_INSTRUCTIONS];
    if (shadow->top->context == GRAPH_TALLY && now >= shadow->next_growth)
        grow(shadow, now);
    if (shadow->top->context == GRAPH_TALLY)
        contexts_take_pending(shadow, true);
    else
        contexts_take_pending(shadow, false);
}
