#include "process/target.h"

#include "base/clock.h"
#include "process/proc.h"
#include "process/program.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *command_of(pid_t id)
{
    CLEANUP(text_deinit) struct text line = {0};
    if (!proc_read(id, "cmdline", &line) || !line.length)
        return string_format("process %d", id);
    CLEANUP(vector_deinit) VECTOR(char *) words = {0};
    for (char *word = text_string(&line); word < line.chars + line.length; word += strlen(word) + 1)
        vector_push(&words, word);
    vector_push(&words, NULL);
    return program_quote_command(words.items);
}

static struct error *find_process(struct target *target, pid_t id)
{
    pid_t process = proc_status_number(id, "Tgid", 10);
    if (process && process != id)
        return error_new("%d is a thread of process %d; use `-p %d`", id, process, process);
    if (id == getpid())
        return error_new("process %d is asmscope itself; name another with -p", id);
    target->process = syscall(SYS_pidfd_open, id, 0);
    if (target->process < 0 && errno == ESRCH)
        return error_new("there is no process %d; find its id with `pgrep NAME`", id);
    if (target->process < 0)
        return error_new("cannot watch process %d: %s; that takes Linux 5.3", id, strerror(errno));
    if (poll(&(struct pollfd){target->process, POLLIN}, 1, 0) > 0)
        return error_new("process %d has ended already; name one that runs", id);
    target->id = id;
    target->command = command_of(id);
    return NULL;
}

struct error *target_init(struct target *target, char *const *command, pid_t id)
{
    *target = (struct target){.process = -1, .signals = -1, .either = -1};
    if (!command)
        return id ? find_process(target, id) : NULL;
    TRY(child_create(command, &target->child));
    target->id = child_id(target->child);
    target->command = program_quote_command(command);
    return NULL;
}

void target_deinit(struct target *target)
{
    child_destroyp(&target->child);
    closep(&target->either);
    closep(&target->signals);
    closep(&target->process);
    free(target->command);
}

static bool watch(const struct target *target, int descriptor)
{
    struct epoll_event readable = {.events = EPOLLIN};
    return epoll_ctl(target->either, EPOLL_CTL_ADD, descriptor, &readable) == 0;
}

/* Ctrl-Z ends the measurement too: while a tracer is stopped, its tracees may have to wait. */
static struct error *watch_for_end(struct target *target)
{
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    array_each (number, watched)
        sigaddset(&set, *number);
    (void)signal(SIGCHLD, SIG_DFL); /* If it were ignored, a tracer would not hear of stops. */
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    target->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    target->either = epoll_create1(EPOLL_CLOEXEC);
    if (!watch(target, target->signals) || (target->id && !watch(target, target->process)))
        return error_new("cannot watch for signals: %s; check `ulimit -n`", strerror(errno));
    return NULL;
}

struct error *target_release(struct target *target)
{
    return target->child ? child_release(target->child) : watch_for_end(target);
}

int target_descriptor(const struct target *target)
{
    return target->child ? child_descriptor(target->child) : target->either;
}

bool target_take_signals(struct target *target)
{
    if (target->child) {
        child_relay_signals(target->child);
        return false;
    }
    for (struct signalfd_siginfo got; read(target->signals, &got, sizeof got) > 0;)
        if (got.ssi_signo != SIGCHLD)
            return true;
    return poll(&(struct pollfd){target->process, POLLIN}, 1, 0) > 0;
}

bool target_attend(struct target *target)
{
    if (!target->is_over)
        target->is_over =
            target->child ? child_attend(target->child, &target->end) : target_take_signals(target);
    return target->is_over;
}

void target_finish(struct target *target)
{
    if (target->child && !target->is_over)
        child_wait(target->child, &target->end);
    target->is_over = true;
}

void target_follow_traced_stop(struct target *target, int stopped_by)
{
    if (target->child)
        child_follow_traced_stop(target->child, stopped_by);
}

void target_note_end(struct target *target, int wait_status, const struct rusage *usage)
{
    target->is_over = true;
    if (!target->child)
        return;
    child_note_end(target->child, wait_status, &target->end);
    child_note_usage(&target->end, usage);
}
