#include "process/child.h"

#include "base/clock.h"
#include "process/program.h"
#include "process/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128, NOT_RUN_STATUS = 127 };

struct child {
    struct program program;
    pid_t id;
    bool running;
    int gate;    /* One byte out lets it go; the exec's error number, if any, comes back. */
    int signals; /* While we stand in for it. */
    sigset_t former_mask;
    struct witness witness;
    int stop_request; /* The job control signal that we got and have not yet obeyed. */
};

static _Noreturn void wait_then_exec(const struct child_starter *starter,
                                     const struct program *program, char *const *command, int gate)
{
    char go;
    if (read(gate, &go, sizeof go) == sizeof go) {
        starter->exec(starter->context, program, command);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(NOT_RUN_STATUS);
}

/* Only execvp hands a file with no #! line to the shell, but it does so for binaries too. */
static void exec_directly(void *context, const struct program *program, char *const *command)
{
    (void)context;
    (program->is_text ? execvp : execv)(program->path, command);
}

struct error *child_create(char *const *command, struct child **created)
{
    return child_create_with(command, &(struct child_starter){.exec = exec_directly}, created);
}

struct error *child_create_with(char *const *command, const struct child_starter *starter,
                                struct child **created)
{
    CLEANUP(child_destroyp) struct child *child = memory_get(sizeof *child);
    *child = (struct child){.gate = -1, .signals = -1};
    TRY(program_find(command[0], &child->program));
    if (starter->check)
        TRY(starter->check(starter->context, &child->program));

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_new("cannot open a socket: %s; check `ulimit -n`", strerror(errno));
    child->gate = ends[0];
    CLEANUP(closep) int far_end = ends[1];
    child->id = fork();
    if (child->id < 0)
        return error_new("cannot start %s: %s; check `ulimit -u`", command[0], strerror(errno));
    if (child->id == 0) {
        close(child->gate);
        wait_then_exec(starter, &child->program, command, far_end);
    }
    (void)signal(SIGCHLD, SIG_DFL); /* If it were ignored, the kernel would drop the status. */
    *created = TAKE(child);
    return NULL;
}

static struct error *start_standing_in(struct child *child)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t relayed;
    sigfillset(&relayed);
    array_each (fault, faults)
        sigdelset(&relayed, *fault);
    child->signals = signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK);
    if (child->signals < 0)
        return error_new("cannot watch for signals: %s; check `ulimit -n`", strerror(errno));
    pthread_sigmask(SIG_BLOCK, &relayed, &child->former_mask);
    return witness_start(&child->witness);
}

static void stop_standing_in(struct child *child)
{
    if (child->signals < 0)
        return;
    witness_deinit(&child->witness);
    /* What is still pending was meant for the child. */
    for (struct signalfd_siginfo late; read(child->signals, &late, sizeof late) > 0;)
        continue;
    close(child->signals);
    child->signals = -1;
    pthread_sigmask(SIG_SETMASK, &child->former_mask, NULL);
}

void child_destroy(struct child *child)
{
    if (child->id > 0 && child->running) {
        child_wait(child, &(struct child_end){0});
    } else if (child->id > 0) {
        kill(child->id, SIGKILL);
        waitpid(child->id, NULL, 0);
    }
    stop_standing_in(child);
    closep(&child->gate);
    program_deinit(&child->program);
    free(child);
}

pid_t child_id(const struct child *child)
{
    return child->id;
}

/* So that the other end of a pipe sees when the child closes its input or output. */
static void let_go_of_standard_streams(void)
{
    CLEANUP(closep) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; nothing >= 0 && stream <= STDOUT_FILENO; stream++)
        if (fcntl(stream, F_GETFD) == 0) /* Else it was closed, and the number is ours now. */
            dup2(nothing, stream);
}

struct error *child_release(struct child *child)
{
    TRY(start_standing_in(child));
    int cause;
    ssize_t size = send(child->gate, "", 1, MSG_NOSIGNAL);
    if (size > 0)
        size = read(child->gate, &cause, sizeof cause);
    if (size < 0)
        return error_new("%s was killed before it could start; run it again", child->program.path);
    if (size > 0)
        return program_explain_failure(&child->program, cause);
    child->running = true;
    let_go_of_standard_streams();
    return NULL;
}

int child_descriptor(const struct child *child)
{
    return child->signals;
}

static bool is_job_control_stop(int signal_number)
{
    return signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU;
}

static void relay(struct child *child, const struct signalfd_siginfo *got)
{
    int number = got->ssi_signo;
    pid_t sender = got->ssi_pid;
    bool is_about_us = number == SIGCHLD || sender == getpid() || (number == SIGXCPU && !sender);
    if (is_about_us)
        return;
    if (is_job_control_stop(number))
        child->stop_request = number;
    else if (number == SIGCONT)
        child->stop_request = 0;

    bool reached_child = witness_saw(&child->witness, number) && getpgid(child->id) == getpgrp();
    if (reached_child || sender == child->id)
        return;
    if (got->ssi_code == SI_QUEUE)
        sigqueue(child->id, number, (union sigval){.sival_int = got->ssi_int});
    else
        kill(child->id, number);
}

/* The signal that holds the child stopped, or 0. */
static int stopping_signal(const struct child *child)
{
    siginfo_t state = {0};
    waitid(P_PID, child->id, &state, WSTOPPED | WNOHANG | WNOWAIT);
    return state.si_pid ? state.si_status : 0;
}

/*
 * A plain SIGSTOP that was aimed at the child alone is not followed, because the SIGCONT after it
 * would not reach us either.
 */
static void follow_stop(struct child *child, int stopped_by, bool is_traced)
{
    int number = is_job_control_stop(stopped_by) ? stopped_by : child->stop_request;
    if (!stopped_by || !number)
        return;
    child->stop_request = 0;

    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, number);
    /* Raised while it is blocked, so that a SIGCONT from here on cancels it and is not missed. */
    (void)raise(number);
    if (!is_traced && !stopping_signal(child))
        sigtimedwait(&stop, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return clock_nanoseconds((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

void child_relay_signals(struct child *child)
{
    for (struct signalfd_siginfo got; read(child->signals, &got, sizeof got) > 0;)
        relay(child, &got);
}

void child_follow_traced_stop(struct child *child, int stopped_by)
{
    follow_stop(child, stopped_by, true);
}

void child_note_end(struct child *child, int wait_status, struct child_end *end)
{
    int killer = WIFEXITED(wait_status) ? 0 : WTERMSIG(wait_status);
    *end = (struct child_end){
        .status = killer ? SIGNAL_STATUS_BASE + killer : WEXITSTATUS(wait_status),
        .signal = killer,
    };
    child->id = 0;
    stop_standing_in(child);
}

void child_note_usage(struct child_end *end, const struct rusage *usage)
{
    end->user_nanoseconds = nanoseconds_of(usage->ru_utime);
    end->system_nanoseconds = nanoseconds_of(usage->ru_stime);
}

bool child_attend(struct child *child, struct child_end *end)
{
    child_relay_signals(child);
    int status;
    struct rusage usage;
    if (wait4(child->id, &status, WNOHANG, &usage) != child->id) {
        follow_stop(child, stopping_signal(child), false);
        return false;
    }
    child_note_end(child, status, end);
    child_note_usage(end, &usage);
    return true;
}

void child_wait(struct child *child, struct child_end *end)
{
    while (!child_attend(child, end))
        poll(&(struct pollfd){.fd = child->signals, .events = POLLIN}, 1, -1);
}
