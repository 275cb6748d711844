#include "sample/ptrace_thread.h"

#include "base/clock.h"
#include "process/proc.h"
#include "process/remainder.h"
#include "process/tracee.h"

#include <stdlib.h>
#include <sys/ptrace.h>

/* A long sleep is told in pieces, so that a profile which is cut off has most of it. */
#define LONGEST_UNTOLD_WAIT (250 * MILLISECOND)
/* By how much we may put off the timeout of a call that we restart. */
#define TOLERABLE_DELAY (5 * MILLISECOND)
/* From our getting a processor to the start of a tick, at most. */
#define WAKING_TIME (MILLISECOND / 20)

static pid_t id_of(const struct ptrace_thread *thread)
{
    return thread->activity.thread;
}

static void tell(struct ptrace_thread *thread, struct event *event)
{
    event->time = clock_now(CLOCK_MONOTONIC);
    event->process_id = thread->space->process;
    event->thread_id = id_of(thread);
    vector_push(&thread->sampling->events, event);
}

static void tell_name(struct ptrace_thread *thread)
{
    memcpy(thread->name, thread->activity.name, sizeof thread->name);
    tell(thread, event_copy(&(struct event){.kind = EVENT_NAME, .name = thread->name}));
}

static void tell_wait(struct ptrace_thread *thread)
{
    uint64_t period = thread->sampling->period;
    thread->told_at = thread->looked_at;
    if (!thread->sleep || thread->waited < period)
        return;
    struct event *sample = event_copy(thread->sleep);
    sample->sample.metric = PTRACE_METRIC_WAITING;
    sample->sample.weight = thread->waited / period;
    thread->waited %= period;
    tell(thread, sample);
}

static void end_sleep(struct ptrace_thread *thread)
{
    tell_wait(thread);
    free(TAKE(thread->sleep));
}

bool ptrace_thread_init(struct ptrace_thread *thread, pid_t id, struct ptrace_space *space,
                        struct ptrace_sampling *sampling)
{
    *thread = (struct ptrace_thread){
        .sampling = sampling, .space = space, .waited = sampling->period / 2};
    bool is_shown = activity_init(&thread->activity, id);
    thread->charged = thread->activity.cpu_time;
    tell_name(thread);
    return is_shown;
}

void ptrace_thread_deinit(struct ptrace_thread *thread)
{
    end_sleep(thread);
    tell(thread, event_copy(&(struct event){.kind = EVENT_EXIT}));
    activity_deinit(&thread->activity);
}

static void interrupt(struct ptrace_thread *thread, enum ptrace_purpose purpose)
{
    if (tracee_request(PTRACE_INTERRUPT, id_of(thread), 0))
        thread->interrupt = purpose;
}

static struct event *take_sample(struct ptrace_thread *thread, const struct remainder *call,
                                 register_set known)
{
    struct registers registers = tracee_general_registers(&call->registers);
    registers.known = known;
    return ptrace_space_sample(thread->space, id_of(thread), &registers, &thread->sampling->events);
}

static struct remainder remainder_for(struct ptrace_thread *thread)
{
    if (!thread->space->read_at)
        ptrace_space_read(thread->space, id_of(thread), &thread->sampling->events);
    return (struct remainder){.thread = id_of(thread), .vdso_end = thread->space->vdso_end};
}

static bool is_at_sleep(const struct ptrace_thread *thread, const struct remainder *call)
{
    const uint64_t *values = thread->sleep ? thread->sleep->sample.registers.values : NULL;
    return values && values[RIP] == call->registers.rip && values[RSP] == call->registers.rsp;
}

/* It has run since the last tick, and sleeps now. */
static void find_sleep(struct ptrace_thread *thread, bool has_just_begun)
{
    struct activity *activity = &thread->activity;
    struct remainder call = remainder_for(thread);
    bool is_asleep = activity_read_call(activity, &call.registers);
    remainder_withdraw(&call);
    if (is_asleep && activity->turns <= thread->sleep_turns && is_at_sleep(thread, &call))
        return; /* It only went back to sleep after our interrupt. */
    end_sleep(thread);
    if (!is_asleep)
        return;
    thread->sleep = take_sample(thread, &call, REGISTER_BIT(RIP) | REGISTER_BIT(RSP));
    thread->sleep_turns = activity->turns;
    if (activity_read_times(activity)) /* It woke, and the copy may be torn. */
        free(TAKE(thread->sleep));
    else if (activity->state == 'S' && remainder_would_be_exact(&call, has_just_begun))
        interrupt(thread, PTRACE_FOR_WAITING);
}

static void look_at_state(struct ptrace_thread *thread)
{
    uint64_t page_faults = thread->activity.page_faults;
    activity_read_state(&thread->activity);
    thread->space->has_faulted |= thread->activity.page_faults != page_faults;
    if (!string_equals(thread->name, thread->activity.name))
        tell_name(thread);
}

static bool is_waiting(const struct ptrace_thread *thread)
{
    char state = thread->activity.state;
    return state == 'S' || state == 'D' || (thread->is_in_group_stop && state != 'R');
}

void ptrace_thread_tick(struct ptrace_thread *thread)
{
    struct activity *activity = &thread->activity;
    uint64_t now = clock_now(CLOCK_MONOTONIC), before = thread->looked_at;
    thread->looked_at = now;
    if (!thread->interrupt) {
        bool has_run = activity_read_times(activity);
        if (has_run || !is_waiting(thread))
            look_at_state(thread);
        if (activity->state == 'R' && activity->turns != thread->turns_at_stop)
            interrupt(thread, PTRACE_FOR_RUNNING);
        else if (thread->sampling->with_waiting && is_waiting(thread) &&
                 (has_run || !thread->sleep))
            find_sleep(thread, has_run && now - before < TOLERABLE_DELAY);
    }
    if (thread->sleep && is_waiting(thread) && before)
        thread->waited += now - before;
    if (now - thread->told_at >= LONGEST_UNTOLD_WAIT)
        tell_wait(thread);
}

/* Rather than preempted: we go by which of the two it has been more often of late. */
static bool was_probably_woken(struct ptrace_thread *thread)
{
    uint64_t sleeps = proc_status_number(id_of(thread), "voluntary_ctxt_switches", 10);
    uint64_t preemptions = proc_status_number(id_of(thread), "nonvoluntary_ctxt_switches", 10);
    bool sleeps_more = sleeps - thread->sleeps > thread->stops + preemptions - thread->preemptions;
    thread->sleeps = sleeps;
    thread->preemptions = preemptions;
    thread->stops = 0;
    return sleeps_more;
}

/*
 * Threads tend to lose their processor within system calls, so one that waited there for its turn
 * says nothing of where its time goes. That is unless it was we who took the processor from it.
 */
static bool is_fair_sample(struct ptrace_thread *thread, const struct remainder *call,
                           const struct activity *at_tick)
{
    if (thread->activity.turns == at_tick->turns || !tracee_is_leaving_call(&call->registers))
        return true;
    uint64_t since_tick = clock_now(CLOCK_MONOTONIC) - thread->sampling->tick_began;
    return thread->activity.ready_time - at_tick->ready_time <= since_tick + WAKING_TIME &&
           !was_probably_woken(thread);
}

static void sample_running(struct ptrace_thread *thread, const struct remainder *call,
                           register_set known, const struct activity *at_tick)
{
    uint64_t period = thread->sampling->period;
    uint64_t weight = (thread->activity.cpu_time + period / 2 - thread->charged) / period;
    if (!weight || !is_fair_sample(thread, call, at_tick))
        return;
    thread->charged += weight * period;
    struct event *sample = take_sample(thread, call, known);
    sample->sample.metric = PTRACE_METRIC_RUNNING;
    sample->sample.weight = weight;
    tell(thread, sample);
}

static void sample_stopped(struct ptrace_thread *thread, const struct remainder *call)
{
    struct activity at_tick = thread->activity;
    activity_read_times(&thread->activity);
    thread->turns_at_stop = thread->activity.turns;
    register_set known = tracee_is_64_bit(&call->registers) ? ALL_REGISTERS : REGISTER_BIT(RIP);
    if (thread->interrupt == PTRACE_FOR_RUNNING && !remainder_is_in_stub(call)) {
        sample_running(thread, call, known, &at_tick);
    } else if (thread->interrupt == PTRACE_FOR_WAITING && is_at_sleep(thread, call)) {
        free(thread->sleep);
        thread->sleep = take_sample(thread, call, known);
        thread->sleep_turns = thread->activity.turns + 1;
    }
}

void ptrace_thread_on_interrupt(struct ptrace_thread *thread)
{
    struct remainder call = remainder_for(thread);
    if (!tracee_get_all(id_of(thread), &call.registers))
        return;
    thread->stops++;
    bool has_changed = remainder_withdraw(&call);
    sample_stopped(thread, &call);
    if (remainder_arrange(&call) || has_changed)
        tracee_set_all(id_of(thread), &call.registers);
}

void ptrace_thread_on_signal(struct ptrace_thread *thread, int signal_number)
{
    struct remainder call = remainder_for(thread);
    if (!tracee_get_all(id_of(thread), &call.registers))
        return;
    thread->stops++;
    bool has_changed = remainder_withdraw(&call);
    if (tracee_is_leaving_call(&call.registers) &&
        activity_ignores_signal(id_of(thread), signal_number))
        has_changed |= remainder_arrange(&call);
    if (has_changed)
        tracee_set_all(id_of(thread), &call.registers);
}
