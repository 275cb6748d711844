#include "sample/ptrace_session.h"

#include "base/clock.h"
#include "process/proc.h"
#include "process/tracee.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPTIONS = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC
};

static struct ptrace_space *join_space(struct ptrace_session *session, pid_t process)
{
    union map_value *slot = map_slot(&session->spaces, process);
    if (!slot->pointer)
        slot->pointer = memory_zeroed(1, sizeof(struct ptrace_space));
    struct ptrace_space *space = slot->pointer;
    space->process = process;
    space->thread_count++;
    return space;
}

static struct ptrace_thread *thread_for(struct ptrace_session *session, pid_t id)
{
    union map_value *slot = map_slot(&session->threads, id);
    if (!slot->pointer) {
        pid_t process = proc_status_number(id, "Tgid", 10);
        struct ptrace_space *space = join_space(session, process ?: id);
        slot->pointer = memory_get(sizeof(struct ptrace_thread));
        session->unseen_threads +=
            !ptrace_thread_init(slot->pointer, id, space, &session->sampling);
    }
    return slot->pointer;
}

static void destroy_thread(struct ptrace_session *session, struct ptrace_thread *thread)
{
    struct ptrace_space *space = thread->space;
    ptrace_thread_deinit(thread);
    free(thread);
    if (--space->thread_count)
        return;
    map_remove(&session->spaces, space->process);
    ptrace_space_clear(space);
    free(space);
}

static void forget_thread(struct ptrace_session *session, pid_t id)
{
    struct ptrace_thread *thread = map_get(&session->threads, id).pointer;
    if (thread) {
        map_remove(&session->threads, id);
        destroy_thread(session, thread);
    }
}

static bool has_ended(pid_t id)
{
    CLEANUP(activity_deinit) struct activity activity;
    activity_init(&activity, id);
    return activity.state == 'Z' || activity.state == 'X';
}

/* A thread may have ended since it was listed, or be ours already because its parent was. */
static struct error *seize_thread(struct ptrace_session *session, pid_t id)
{
    if (!tracee_request(PTRACE_SEIZE, id, OPTIONS)) {
        int cause = errno;
        pid_t tracer = proc_status_number(id, "TracerPid", 10);
        if (has_ended(id))
            return NULL;
        if (tracer != gettid())
            return tracee_explain_refusal(session->root, tracer, cause);
    }
    thread_for(session, id);
    return NULL;
}

struct error *ptrace_session_seize(struct ptrace_session *session)
{
    if (access("/proc/self/schedstat", R_OK) != 0)
        return error_new("the ptrace sampler needs /proc/PID/schedstat; mount /proc, and use a "
                         "kernel with CONFIG_SCHED_INFO");
    /* Only a thread that we do not trace yet can start one that we would miss. */
    for (size_t known = SIZE_MAX; known != session->threads.count;) {
        known = session->threads.count;
        CLEANUP(vector_deinit) id_vector threads = {0};
        proc_list_threads(session->root, &threads);
        vector_each (id, &threads)
            if (!map_get(&session->threads, *id).pointer)
                TRY(seize_thread(session, *id));
    }
    if (!session->threads.count)
        return error_new("process %d ended before it could be sampled; name one that runs",
                         session->root);
    return NULL;
}

void ptrace_session_tick(struct ptrace_session *session)
{
    if (session->awaits_exec)
        return;
    session->sampling.tick_began = clock_now(CLOCK_MONOTONIC);
    for (struct map_entry *entry = NULL; (entry = map_next(&session->threads, entry));)
        ptrace_thread_tick(entry->value.pointer);
}

/* Whichever thread made the call now has the id of the process, and the others are gone. */
static void on_exec(struct ptrace_session *session, pid_t id)
{
    forget_thread(session, tracee_event_id(id));
    forget_thread(session, id);
    struct ptrace_thread *thread = thread_for(session, id);
    ptrace_space_clear(thread->space);
    vector_push(&session->sampling.events,
                event_copy(&(struct event){.kind = EVENT_EXEC,
                                           .time = clock_now(CLOCK_MONOTONIC),
                                           .process_id = id,
                                           .thread_id = id,
                                           .name = thread->name}));
    session->awaits_exec = false;
}

/* Our interrupt, a new thread's first stop, or the start or end of a stop by job control. */
static void on_pause(struct ptrace_session *session, struct ptrace_thread *thread, int number)
{
    bool was_stopped = thread->is_in_group_stop;
    thread->is_in_group_stop = number != SIGTRAP;
    if (thread->space->process == session->root)
        session->root_stopped_by = thread->is_in_group_stop ? number : 0;
    if (!thread->is_in_group_stop && !was_stopped)
        ptrace_thread_on_interrupt(thread);
}

/* A request that fails means that the thread was killed meanwhile, and its end will be reported. */
static void on_stop(struct ptrace_session *session, pid_t id, int status)
{
    int event = status >> 16, number = WSTOPSIG(status);
    if (event == PTRACE_EVENT_EXEC)
        on_exec(session, id);
    bool is_new = !map_get(&session->threads, id).pointer;
    struct ptrace_thread *thread = thread_for(session, id);
    if (event == PTRACE_EVENT_STOP && (!is_new || number != SIGTRAP))
        on_pause(session, thread, number);
    else if (!event)
        ptrace_thread_on_signal(thread, number);
    thread->interrupt = PTRACE_FOR_NOTHING; /* Any stop uses it up. */
    tracee_request(thread->is_in_group_stop ? PTRACE_LISTEN : PTRACE_CONT, id, event ? 0 : number);
}

bool ptrace_session_serve(struct ptrace_session *session)
{
    int status;
    struct rusage usage;
    pid_t id = wait4(-1, &status, __WALL | __WNOTHREAD | WNOHANG, &usage);
    if (id <= 0)
        return false;
    if (WIFSTOPPED(status)) {
        on_stop(session, id, status);
        return true;
    }
    forget_thread(session, id);
    if (id == session->root) {
        session->root_has_ended = true;
        session->root_status = status;
        session->root_usage = usage;
    }
    return true;
}

bool ptrace_session_is_busy(const struct ptrace_session *session)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&session->threads, entry));)
        if (((const struct ptrace_thread *)entry->value.pointer)->interrupt)
            return true;
    return false;
}

void ptrace_session_deinit(struct ptrace_session *session)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&session->threads, entry));)
        destroy_thread(session, entry->value.pointer);
    map_deinit(&session->threads);
    map_deinit(&session->spaces);
}
