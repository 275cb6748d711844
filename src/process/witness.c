#include "process/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 50 };

static bool take_pending(int signal_number)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal_number);
    siginfo_t sent;
    return sigtimedwait(&wanted, &sent, &(struct timespec){0}) == signal_number &&
           sent.si_pid != getppid();
}

static _Noreturn void testify(int line)
{
    /* Under our own name, killall would signal it too, which would look like a group's signal. */
    prctl(PR_SET_NAME, "signal-witness");
    dup2(line, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int asked; read(STDIN_FILENO, &asked, sizeof asked) == sizeof asked;) {
        bool saw = take_pending(asked);
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct error *witness_start(struct witness *witness)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_new("cannot open a socket: %s; check `ulimit -n`", strerror(errno));
    CLEANUP(closep) int far_end = ends[1];
    pid_t id = fork();
    if (id == 0)
        testify(far_end);
    if (id < 0) {
        struct error *error =
            error_new("cannot start a process: %s; check `ulimit -u`", strerror(errno));
        close(ends[0]);
        return error;
    }
    *witness = (struct witness){.id = id, .line = ends[0]};
    return NULL;
}

bool witness_saw(const struct witness *witness, int signal_number)
{
    if (send(witness->line, &signal_number, sizeof signal_number, MSG_NOSIGNAL) < 0)
        return false;
    /* It is silent if the group was stopped and we alone were continued. */
    struct pollfd answer = {.fd = witness->line, .events = POLLIN};
    while (poll(&answer, 1, PATIENCE_MILLISECONDS) == 0)
        kill(witness->id, SIGCONT);
    bool saw;
    return read(witness->line, &saw, sizeof saw) == sizeof saw && saw;
}

void witness_deinit(struct witness *witness)
{
    if (!witness->id)
        return;
    close(witness->line);
    kill(witness->id, SIGKILL);
    waitpid(witness->id, NULL, 0);
    *witness = (struct witness){0};
}
