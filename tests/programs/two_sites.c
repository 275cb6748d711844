/*
 * A known shape for reports: spin() is called from two sites at 3 to 1, at the bottom of a deep
 * recursion, and in a named thread. Its loop is an inlined function.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>

enum { UNIT_MILLISECONDS = 60, DEPTH = 100 };

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void stir(void)
{
    for (int i = 0; i < 200000; i++)
        sink = sink * 3 + 1; /* hot line */
}

static long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noipa)) static void spin(int units)
{
    for (long end = milliseconds() + units * UNIT_MILLISECONDS; milliseconds() < end;)
        stir(); /* inlined site */
}

__attribute__((noipa)) static void descend(int depth)
{
    if (depth)
        descend(depth - 1); /* recursive site */
    else
        spin(2); /* deep site */
    sink++;
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    spin(2); /* thread site */
    return unused;
}

int main(void)
{
    spin(3); /* heavy site */
    spin(1); /* light site */
    descend(DEPTH);
    pthread_t worker;
    return pthread_create(&worker, NULL, work, NULL) || pthread_join(worker, NULL);
}
