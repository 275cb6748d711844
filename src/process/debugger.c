#include "process/debugger.h"

#include "process/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Exits are traced so that threads are let go there: a first thread that ends before the others is
 * not reported until they do. That starts with the exec, since if that fails nobody attends.
 */
enum {
    FIRST_OPTIONS = PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC,
    OPTIONS = FIRST_OPTIONS | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
              PTRACE_O_TRACEEXIT,
};

enum motion {
    MOTION_FREE,
    MOTION_STEP,
    MOTION_PASS, /* One step past a breakpoint, of which the client is not told. */
};

struct thread {
    struct debugged_thread shared;
    enum motion motion;
    struct run_addr lifted; /* The breakpoint that is out for this step, or 0. */
    bool pushes_flags;      /* The instruction being stepped does. */
    bool has_popped_flags;  /* An instruction did, since the thread last ran freely. */
    bool begins_space;      /* The client is yet to be told. */
    int early_status;       /* Of a first stop that came before its parent's event, or 0. */
};

struct debugger {
    const struct debugger_client *client;
    struct child *child;
    pid_t root;
    int root_stopped_by;
    bool is_leaving;
    struct map threads;
};

static struct thread *thread_for(struct debugger *debugger, pid_t id)
{
    union map_value *slot = map_slot(&debugger->threads, id);
    if (!slot->pointer) {
        struct thread *thread = slot->pointer = memory_zeroed(1, sizeof *thread);
        thread->shared.id = id;
    }
    return slot->pointer;
}

static void join_space(struct thread *thread, struct debugged_space *space)
{
    if (!space) {
        space = memory_zeroed(1, sizeof *space);
        breakpoints_init(&space->breakpoints, thread->shared.id);
        thread->begins_space = true;
    }
    thread->shared.space = space;
    space->thread_count++;
}

static void end_step(struct thread *thread)
{
    if (thread->lifted.value)
        breakpoints_put_back(&thread->shared.space->breakpoints, thread->lifted);
    thread->lifted.value = 0;
    thread->motion = MOTION_FREE;
}

static void dismiss_client_of_thread(struct debugger *debugger, struct thread *thread)
{
    if (thread->shared.client)
        debugger->client->end_thread(&thread->shared);
    thread->shared.client = NULL;
}

static void dismiss_client_of_space(struct debugger *debugger, struct debugged_space *space)
{
    if (space && space->client) {
        debugger->client->end_space(space);
        space->client = NULL;
    }
}

static void forget_thread(struct debugger *debugger, pid_t id)
{
    CLEANUP(freep) struct thread *thread = map_get(&debugger->threads, id).pointer;
    if (!thread)
        return;
    map_remove(&debugger->threads, id);
    struct debugged_space *space = thread->shared.space;
    if (!space)
        return;
    end_step(thread);
    dismiss_client_of_thread(debugger, thread);
    if (--space->thread_count == 0) {
        dismiss_client_of_space(debugger, space);
        breakpoints_deinit(&space->breakpoints);
        free(space);
    }
}

static void detach(struct debugger *debugger, struct thread *thread, int signal_number)
{
    pid_t id = thread->shared.id;
    forget_thread(debugger, id);
    tracee_request(PTRACE_DETACH, id, signal_number);
}

/* A failure means that the thread was killed meanwhile, and its end will be reported. */
static void resume(struct debugger *debugger, struct thread *thread, int signal_number)
{
    pid_t id = thread->shared.id;
    if (!debugger->is_leaving)
        tracee_request(thread->motion ? PTRACE_SINGLESTEP : PTRACE_CONT, id, signal_number);
    else if (tracee_awaits_trap(id)) /* Which would kill it once we are gone. */
        tracee_request(PTRACE_CONT, id, signal_number);
    else
        detach(debugger, thread, signal_number);
}

static void arrive(struct debugger *debugger, struct thread *thread,
                   const struct registers *registers)
{
    enum { PUSHF = 0x9c, POPF = 0x9d, OPERAND_SIZE = 0x66 };
    struct breakpoints *breakpoints = &thread->shared.space->breakpoints;
    struct run_addr here = {registers->values[RIP]};
    if (debugger->client->arrive(&thread->shared, registers))
        thread->motion = MOTION_STEP;
    if (breakpoints_lift(breakpoints, here)) {
        thread->lifted = here;
        thread->motion = thread->motion ?: MOTION_PASS;
    }
    uint8_t code[2] = {0};
    if (thread->motion)
        breakpoints_read(breakpoints, here, code, sizeof code);
    thread->pushes_flags = code[code[0] == OPERAND_SIZE] == PUSHF;
    thread->has_popped_flags |= code[code[0] == OPERAND_SIZE] == POPF;
}

/* A pushf that is stepped saves the trap flag, and a later popf would turn it on for good. */
static void hide_trap_flag(const struct thread *thread, const struct registers *registers)
{
    const struct breakpoints *memory = &thread->shared.space->breakpoints;
    struct run_addr second_byte = {registers->values[RSP] + 1};
    uint8_t flags;
    if (breakpoints_read(memory, second_byte, &flags, 1))
        breakpoints_write(memory, second_byte, flags & ~1);
}

static void on_signal(struct debugger *debugger, struct thread *thread, int signal_number)
{
    pid_t id = thread->shared.id;
    enum motion motion = thread->motion;
    end_step(thread);
    struct registers registers;
    if (!tracee_read_registers(id, &registers))
        return;

    int cause = signal_number == SIGTRAP ? tracee_signal_code(id) : 0;
    struct run_addr before = {registers.values[RIP] - 1};
    /* The step of a system call ends with TRAP_BRKPT. */
    bool stepped = motion && (cause == TRAP_TRACE || cause == TRAP_BRKPT);
    bool hit = cause == SI_KERNEL && breakpoints_own(&thread->shared.space->breakpoints, before);
    if (hit)
        tracee_set_rip(id, registers.values[RIP] = before.value);
    if (stepped && thread->pushes_flags)
        hide_trap_flag(thread, &registers);
    /* After a popf the kernel takes the trap flag for the program's own, and would leave it on. */
    thread->has_popped_flags &= motion != MOTION_FREE;
    if (thread->has_popped_flags)
        tracee_clear_trap_flag(id);

    bool is_attended = thread->shared.space->client;
    if (is_attended && (hit || (stepped && motion == MOTION_STEP)))
        arrive(debugger, thread, &registers);
    else if (is_attended && motion == MOTION_STEP)
        debugger->client->divert(&thread->shared, &registers);
    resume(debugger, thread, hit || stepped ? 0 : signal_number);
}

static void announce_space(struct debugger *debugger, struct thread *thread)
{
    if (thread->begins_space && !debugger->is_leaving)
        debugger->client->begin_space(debugger->client->context, &thread->shared);
    thread->begins_space = false;
}

/* A new thread's first stop, the start or end of a stop by job control, or our own interrupt. */
static void on_pause(struct debugger *debugger, struct thread *thread, int signal_number)
{
    announce_space(debugger, thread);
    if (thread->has_popped_flags && !thread->motion)
        tracee_clear_trap_flag(thread->shared.id);
    bool is_stopped = signal_number != SIGTRAP;
    if (thread->shared.id == debugger->root)
        debugger->root_stopped_by = is_stopped ? signal_number : 0;
    if (is_stopped && !debugger->is_leaving)
        tracee_request(PTRACE_LISTEN, thread->shared.id, 0);
    else
        resume(debugger, thread, 0);
}

static void on_birth(struct debugger *debugger, struct thread *parent)
{
    struct debugged_space *space = parent->shared.space;
    pid_t id = tracee_event_id(parent->shared.id);
    if (!id)
        return;
    struct thread *thread = thread_for(debugger, id);
    join_space(thread, tracee_shares_memory(parent->shared.id) ? space : NULL);
    if (thread->begins_space)
        breakpoints_clean_copy(&space->breakpoints, &thread->shared.space->breakpoints);
    thread->has_popped_flags = parent->has_popped_flags; /* It has inherited the trap flag. */
    if (thread->early_status)
        on_pause(debugger, thread, WSTOPSIG(thread->early_status));
    resume(debugger, parent, 0);
}

/* Whichever thread made the call now has the id of the process. */
static void on_exec(struct debugger *debugger, pid_t id)
{
    forget_thread(debugger, tracee_event_id(id));
    forget_thread(debugger, id);
    struct thread *thread = thread_for(debugger, id);
    tracee_request(PTRACE_SETOPTIONS, id, OPTIONS);
    join_space(thread, NULL);
    announce_space(debugger, thread);
    resume(debugger, thread, 0);
}

static void on_stop(struct debugger *debugger, pid_t id, int status)
{
    int event = status >> 16;
    struct thread *thread = thread_for(debugger, id);
    if (event == PTRACE_EVENT_EXEC)
        on_exec(debugger, id);
    else if (event == PTRACE_EVENT_EXIT)
        detach(debugger, thread, 0);
    else if (!thread->shared.space)
        thread->early_status = status;
    else if (event == PTRACE_EVENT_STOP)
        on_pause(debugger, thread, WSTOPSIG(status));
    else if (event)
        on_birth(debugger, thread);
    else
        on_signal(debugger, thread, WSTOPSIG(status));
}

static void follow_command(struct debugger *debugger, struct child_end *end)
{
    for (;;) {
        int status;
        pid_t id = waitpid(-1, &status, __WALL | WNOHANG);
        if (id <= 0) {
            child_follow_traced_stop(debugger->child, debugger->root_stopped_by);
            debugger->root_stopped_by = 0;
            poll(&(struct pollfd){child_descriptor(debugger->child), POLLIN}, 1, -1);
            child_relay_signals(debugger->child);
        } else if (WIFSTOPPED(status)) {
            on_stop(debugger, id, status);
        } else {
            forget_thread(debugger, id);
            if (id == debugger->root) {
                child_note_end(debugger->child, status, end);
                return;
            }
        }
    }
}

static bool awaits_any(const struct debugger *debugger)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&debugger->threads, entry));)
        if (((const struct thread *)entry->value.pointer)->shared.space)
            return true;
    return false;
}

static void let_the_rest_go(struct debugger *debugger)
{
    debugger->is_leaving = true;
    struct map_entry *entry = NULL;
    while ((entry = map_next(&debugger->threads, entry)))
        dismiss_client_of_thread(debugger, entry->value.pointer);
    while ((entry = map_next(&debugger->threads, entry))) {
        struct thread *thread = entry->value.pointer;
        dismiss_client_of_space(debugger, thread->shared.space);
        tracee_request(PTRACE_INTERRUPT, thread->shared.id, 0);
    }
    int status;
    for (pid_t id; awaits_any(debugger) && (id = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status))
            on_stop(debugger, id, status);
        else
            forget_thread(debugger, id);
    }
    /* A child whose parent was killed within fork has breakpoints that we do not know. */
    while ((entry = map_next(&debugger->threads, NULL)))
        forget_thread(debugger, (pid_t)entry->key);
}

struct error *debugger_run(char *const *command, const struct debugger_client *client,
                           struct child_end *end)
{
    CLEANUP(child_destroyp) struct child *child = NULL;
    TRY(child_create(command, &child));
    struct debugger debugger = {client, child, child_id(child)};
    if (!tracee_request(PTRACE_SEIZE, debugger.root, FIRST_OPTIONS))
        return error_new("cannot trace %s: %s; allow ptrace, and run under no other debugger",
                         command[0], strerror(errno));
    CLEANUP(closep) int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    TRY(child_release(child));
    follow_command(&debugger, end);
    let_the_rest_go(&debugger);
    map_deinit(&debugger.threads);
    dup2(output, STDOUT_FILENO);
    return NULL;
}
