/*
 * callers LIBRARY FUNCTION: spends a moment in the function, under main -> outer -> inner.
 * callers steady|varying: the same in spin, under a frame that is larger than the kernel's copy.
 */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#define KEEP __attribute__((noipa))

typedef void spinner(long rounds);

static volatile sig_atomic_t has_time = 1;

static void end_time(int number)
{
    has_time = !number;
}

/* The array makes this frame depend on rbp, so the walk must recover that. */
KEEP static long inner(spinner *function, long rounds)
{
    volatile char scratch[rounds % 64 + 1];
    scratch[0] = 1;
    function(rounds);
    return scratch[0];
}

KEEP static void outer(spinner *function)
{
    for (long i = 0; has_time; i++)
        inner(function, 500000 + i);
}

KEEP static void spin(long rounds)
{
    while (rounds--)
        __asm__ volatile("");
}

KEEP static int large(spinner *function)
{
    volatile char buffer[200000];
    buffer[0] = 1;
    function(2000000);
    return buffer[0];
}

KEEP static void spin_for_first(long rounds)
{
    spin(rounds);
    __asm__ volatile("");
}

KEEP static int first(void)
{
    return large(spin_for_first) + 1;
}

KEEP static int second(void)
{
    return large(spin) + 2;
}

int main(int count, char **words)
{
    signal(SIGVTALRM, end_time);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 300000}, NULL);
    if (count > 2)
        outer((spinner *)dlsym(dlopen(words[1], RTLD_NOW), words[2]));
    while (has_time) {
        first();
        if (strcmp(words[1], "varying") == 0)
            second();
    }
    return 0;
}
