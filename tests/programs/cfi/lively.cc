// Usage: lively WHAT. Does something that could confuse a tracer, and prints a result to compare.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <spawn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART extern "C" __attribute__((noipa))

static volatile long ticks;
static sigjmp_buf escape;
static ucontext_t home, away;

APART long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

APART long churn(long rounds)
{
    unsigned long value = 1;
    for (long i = 0; i < rounds; i++)
        value = value * 6364136223846793005 + fibonacci(i & 3);
    return value >> 40;
}

APART void tick(int)
{
    ticks = ticks + fibonacci(2);
}

APART void leap(int)
{
    siglongjmp(escape, 1);
}

APART long descend(long depth, void (*bottom)(long), long round)
{
    if (depth)
        return descend(depth - 1, bottom, round) * 3 + depth + round;
    bottom(round);
    return round;
}

APART long leave_by(void (*bottom)(long))
{
    volatile long sum = 0;
    for (volatile long round = 0; round < 60; round = round + 1) {
        try {
            if (!sigsetjmp(escape, 1))
                sum = sum + descend(round % 5, bottom, round);
        } catch (const std::exception &) {
            sum = sum + 1;
        }
    }
    return sum;
}

APART long threads()
{
    std::vector<long> results(6);
    std::vector<std::thread> all;
    for (long &result : results)
        all.emplace_back([&result] { result = churn(20000) + fibonacci(18); });
    long sum = 0;
    for (size_t i = 0; i < all.size(); i++) {
        all[i].join();
        sum += results[i];
    }
    return sum;
}

APART long timer()
{
    signal(SIGALRM, tick);
    itimerval often = {{0, 500}, {0, 500}};
    setitimer(ITIMER_REAL, &often, nullptr);
    while (ticks < 50)
        churn(100);
    return churn(1000);
}

APART long children(char *self)
{
    if (fork() == 0)
        _exit(fibonacci(10));
    char what[] = "recursion", *command[] = {self, what, nullptr};
    pid_t id;
    posix_spawn(&id, self, nullptr, nullptr, command, environ);
    long sum = 0;
    for (int status; wait(&status) > 0;)
        sum += status;
    return sum;
}

// The child goes on when its parent is gone, and says so in a file.
APART long orphan()
{
    pid_t parent = getpid();
    if (fork() == 0) {
        while (getppid() == parent)
            churn(100);
        usleep(100000);
        FILE *file = fopen("orphan", "w");
        fprintf(file, "%ld\n", threads());
        exit(fclose(file));
    }
    return usleep(20000);
}

APART void coroutine()
{
    for (;;) {
        ticks = ticks + fibonacci(5);
        swapcontext(&away, &home);
    }
}

APART long coroutines()
{
    static char stack[1 << 16];
    getcontext(&away);
    away.uc_stack = {stack, 0, sizeof stack};
    makecontext(&away, coroutine, 0);
    for (int i = 0; i < 10; i++)
        swapcontext(&home, &away);
    return ticks;
}

APART long own_trap()
{
    signal(SIGTRAP, [](int) { _exit(7); });
    asm("int3");
    return 0;
}

static long perform(const std::string &what, char *self)
{
    if (what == "recursion")
        return fibonacci(30);
    if (what == "loop")
        return churn(30000000);
    if (what == "threads")
        return threads();
    if (what == "timer")
        return timer();
    if (what == "longjmp")
        return leave_by([](long round) { round % 3 ? leap(0) : tick(0); });
    if (what == "exception")
        return leave_by([](long round) { round % 3 ? throw std::range_error("far") : tick(0); });
    if (what == "fault") {
        signal(SIGSEGV, leap);
        return leave_by([](long round) { *(round % 3 ? nullptr : &ticks) = 1; });
    }
    if (what == "children")
        return children(self);
    if (what == "exec")
        std::thread([self] { execl(self, self, "recursion", nullptr); }).join();
    if (what == "orphan")
        return orphan();
    if (what == "coroutines")
        return coroutines();
    if (what == "trap")
        return own_trap();
    if (what == "stop")
        return raise(SIGSTOP) + fibonacci(10);
    abort();
}

int main(int, char **argv)
{
    printf("%ld\n", perform(argv[1], argv[0]));
}
