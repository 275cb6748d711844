/*
 * The tracing has a thread of its own, whose end lets the tracees go. That thread also attends to
 * the target, because the signals that tell of stops and those that we pass on come by one way.
 */
#include "base/clock.h"
#include "sample/ptrace_session.h"
#include "sample/sampler.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { HIGHEST_FREQUENCY = 10000, BATCH_SIZE = 1 << 20, LARGEST_BACKLOG = 64 << 20 };

#define LONGEST_SLEEP (20 * MILLISECOND)
/* A thread in an uninterruptible sleep may never stop for its interrupt. */
#define PATIENCE_AT_END SECOND

enum phase { PHASE_SEIZING, PHASE_SEIZED, PHASE_ATTENDING, PHASE_LEAVING };

struct ptrace_sampler {
    struct sampler sampler;
    const struct sampler_options *options;
    struct target *target;
    pthread_t thread;
    bool is_joined;
    _Atomic enum phase phase;

    /* The tracing thread's, until it ends. */
    struct ptrace_session session;
    pid_t thread_id;
    struct error *error;
    bool is_attending, has_threads;
    unsigned short random[3];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    event_vector ready;
    size_t ready_size;
    uint64_t dropped;
    bool is_urgent, is_over;
};

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

/* A mapping is urgent: its file must be opened while it is there. */
static void hand_over(struct ptrace_sampler *self, bool is_over)
{
    event_vector *events = &self->session.sampling.events;
    pthread_mutex_lock(&self->lock);
    vector_each (event, events) {
        if ((*event)->kind == EVENT_SAMPLE && self->ready_size > LARGEST_BACKLOG) {
            self->dropped += (*event)->sample.weight;
            free(*event);
            continue;
        }
        vector_push(&self->ready, *event);
        self->ready_size += event_size(*event);
        self->is_urgent |= (*event)->kind == EVENT_MAPPING || self->ready_size >= BATCH_SIZE;
    }
    events->count = 0;
    self->is_over |= is_over;
    if (self->is_urgent || self->is_over)
        pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* Returns whether the target is over. Until it is released, only ticks wake us. */
static bool sleep_until(struct ptrace_sampler *self, uint64_t due)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    struct timespec rest = timespec_of(due > now ? MIN(due - now, LONGEST_SLEEP) : 0);
    struct pollfd target = {self->is_attending ? target_descriptor(self->target) : -1, POLLIN};
    return ppoll(&target, 1, &rest, NULL) > 0 && target_take_signals(self->target);
}

/* Stops may come without end, so it serves only about as many as there can be at one time. */
static bool serve(struct ptrace_sampler *self)
{
    for (size_t left = self->session.threads.count + 1; left; left--)
        if (!ptrace_session_serve(&self->session))
            return true;
    return false;
}

/*
 * Ticks are uneven, so that they fall into step with no timer of the program. With many threads
 * they are put off, so that looking takes at most half of our time.
 */
static uint64_t tick(struct ptrace_sampler *self, uint64_t due)
{
    uint64_t start = clock_now(CLOCK_MONOTONIC), period = self->session.sampling.period;
    if (start < due)
        return due;
    ptrace_session_tick(&self->session);
    uint64_t end = clock_now(CLOCK_MONOTONIC);
    uint64_t interval = period * 3 / 4 + (uint64_t)(erand48(self->random) * (double)period / 2);
    return MAX(MAX(due, start - period / 2) + interval, end + (end - start));
}

static void sample(struct ptrace_sampler *self)
{
    struct ptrace_session *session = &self->session;
    bool is_over = false;
    for (uint64_t due = 0; !is_over && self->phase != PHASE_LEAVING;) {
        self->is_attending |= self->phase == PHASE_ATTENDING;
        bool is_idle = serve(self);
        if (session->root_has_ended)
            return;
        if (is_idle && self->is_attending && session->root_stopped_by) {
            target_follow_traced_stop(self->target, session->root_stopped_by);
            session->root_stopped_by = 0;
        }
        hand_over(self, false);
        if (self->is_attending)
            due = tick(self, due);
        else
            due = clock_now(CLOCK_MONOTONIC) + MILLISECOND;
        is_over = sleep_until(self, is_idle ? due : 0);
    }
}

static void settle(struct ptrace_sampler *self)
{
    uint64_t limit = clock_now(CLOCK_MONOTONIC) + PATIENCE_AT_END;
    for (serve(self); ptrace_session_is_busy(&self->session) && clock_now(CLOCK_MONOTONIC) < limit;
         serve(self))
        usleep(MILLISECOND / 1000);
}

static void *trace(void *context)
{
    struct ptrace_sampler *self = context;
    pthread_setname_np(pthread_self(), "ptrace");
    self->thread_id = gettid();
    struct error *error = ptrace_session_seize(&self->session);
    pthread_mutex_lock(&self->lock);
    self->error = error;
    self->phase = PHASE_SEIZED;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);

    if (!error)
        sample(self);
    bool is_over = self->phase != PHASE_LEAVING;
    settle(self);
    self->has_threads = self->session.threads.count;
    ptrace_session_deinit(&self->session);
    hand_over(self, is_over);
    return NULL;
}

static void describe(const struct sampler *sampler, struct profile *profile)
{
    const struct sampler_options *options = ((const struct ptrace_sampler *)sampler)->options;
    profile->run.with_kernel = true; /* Its time goes to the instruction that entered it. */
    struct metric metric = {.name = options->with_waiting ? "running" : "samples",
                            .event = "cpu-time",
                            .kind = METRIC_SAMPLED,
                            .frequency = options->frequency};
    profile_add_metric(profile, &metric);
    metric.name = "waiting";
    metric.event = "blocked-time";
    if (options->with_waiting)
        profile_add_metric(profile, &metric);
}

static void take_ready(struct ptrace_sampler *self, event_vector *events)
{
    vector_each (event, &self->ready)
        vector_push(events, *event);
    if (self->dropped)
        vector_push(events,
                    event_copy(&(struct event){.kind = EVENT_LOSS, .lost.samples = self->dropped}));
    self->ready.count = self->ready_size = self->dropped = 0;
    self->is_urgent = false;
}

static bool follow(struct sampler *sampler, int milliseconds, event_vector *events)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    self->phase = PHASE_ATTENDING;
    struct timespec limit = timespec_of(clock_now(CLOCK_MONOTONIC) + milliseconds * MILLISECOND);
    pthread_mutex_lock(&self->lock);
    while (!self->is_urgent && !self->is_over &&
           pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &limit) == 0)
        continue;
    take_ready(self, events);
    bool is_over = self->is_over;
    pthread_mutex_unlock(&self->lock);
    return is_over;
}

static void join(struct ptrace_sampler *self)
{
    if (self->is_joined)
        return;
    self->is_joined = true;
    self->phase = PHASE_LEAVING;
    pthread_join(self->thread, NULL);
    /* The tracees are let go a little later, and until then `wait` would see their stops. */
    while (tgkill(getpid(), self->thread_id, 0) == 0)
        sched_yield();
    if (self->session.root_has_ended)
        target_note_end(self->target, self->session.root_status, &self->session.root_usage);
}

static bool stop(struct sampler *sampler, event_vector *events)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    join(self);
    take_ready(self, events);
    if (self->session.unseen_threads)
        vector_push(events, event_copy(&(struct event){
                                .kind = EVENT_LOSS, .lost.records = self->session.unseen_threads}));
    return self->has_threads;
}

static void destroy(struct sampler *sampler)
{
    struct ptrace_sampler *self = (struct ptrace_sampler *)sampler;
    join(self);
    vector_each (event, &self->ready)
        free(*event);
    vector_deinit(&self->ready);
    vector_deinit(&self->session.sampling.events);
    free(self);
}

static int start_thread(struct ptrace_sampler *self)
{
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &former);
    int cause = pthread_create(&self->thread, NULL, trace, self);
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    pthread_mutex_lock(&self->lock);
    while (!cause && self->phase == PHASE_SEIZING)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return cause;
}

struct error *sampler_open_ptrace(const struct sampler_options *options, struct target *target,
                                  struct sampler **opened)
{
    if (options->frequency > HIGHEST_FREQUENCY)
        return error_new("%u Hz is too fast for the ptrace sampler; use `-F %d` or less",
                         options->frequency, HIGHEST_FREQUENCY);
    struct ptrace_sampler *self = memory_get(sizeof *self);
    *self = (struct ptrace_sampler){
        .sampler = {describe, follow, stop, destroy},
        .options = options,
        .target = target,
        .session = {.sampling = {SECOND / options->frequency, options->with_waiting},
                    .root = target->id,
                    .awaits_exec = target->child},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int cause = start_thread(self);
    self->is_joined = cause;
    struct error *error =
        cause ? error_new("cannot start a thread: %s; check `ulimit -u`", strerror(cause))
              : self->error;
    if (error)
        destroy(&self->sampler);
    else
        *opened = &self->sampler;
    return error;
}
