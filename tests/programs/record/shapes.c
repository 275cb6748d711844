/* shapes NAME [ARGUMENT]: burns time beneath one kind of stack, thread or process. */
#define _GNU_SOURCE
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

FRAME static void plain(void)
{
    burn(atoi(arguments[2]));
}

FRAME static void *worker(void *name)
{
    pthread_setname_np(pthread_self(), name);
    burn(100);
    return NULL;
}

FRAME static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, "left");
    pthread_create(&thread, NULL, worker, "right");
    pthread_exit(NULL);
}

FRAME static void in_child(void)
{
    burn(100);
}

FRAME static void forks(void)
{
    if (fork() == 0)
        in_child();
    else
        burn(100);
    wait(NULL);
}

FRAME static void *before_exec(void *unused)
{
    burn(100);
    execv(arguments[2], arguments + 2);
    return unused;
}

FRAME static void execs(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, before_exec, NULL);
    pthread_join(thread, NULL);
}

FRAME static void handler(int number)
{
    burn(150);
}

FRAME static void signals(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

FRAME static void vdso(void)
{
    struct timespec now;
    REPEAT_FOR(150)
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/* Samples seldom land in a stub, so this one is made to jump to itself until a timer ends it. */
FRAME static void plt(void)
{
    struct __attribute__((packed)) {
        short jump;
        int distance_to_slot;
    } * stub;
    __asm__("lea getppid@PLT(%%rip), %0" : "=r"(stub));
    *(void *volatile *)((char *)(stub + 1) + stub->distance_to_slot) = stub;
    signal(SIGVTALRM, _exit);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 150000}, NULL);
    ((void (*)(void))stub)();
}

FRAME static void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        burn(150);
}

FRAME static void deep(void)
{
    recurse(atoi(arguments[2]));
}

FRAME static void generated(void)
{
    /* 1: dec %edi; jnz 1b; ret */
    static const unsigned char loop[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3};
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(int))memcpy(code, loop, sizeof loop))(400000000);
}

FRAME static void kernel(void)
{
    static char buffer[1 << 20];
    FILE *zeros = fopen("/dev/zero", "r");
    for (long end = used_milliseconds() + 300; used_milliseconds() < end;)
        fread(buffer, 1, sizeof buffer, zeros);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"plain", plain},     {"threads", threads},    {"forks", forks}, {"execs", execs},
                  {"signals", signals}, {"vdso", vdso},          {"plt", plt},     {"deep", deep},
                  {"kernel", kernel},   {"generated", generated}};
    arguments = words;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(words[1], shapes[i].name) == 0)
            shapes[i].run();
    return 0;
}
