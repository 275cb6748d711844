/* Work that is measured in CPU time, so that it gives the same samples on any machine. */
#include <time.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static inline long used_milliseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

#define REPEAT_FOR(milliseconds)                                                                   \
    for (long end = used_milliseconds() + (milliseconds); used_milliseconds() < end;)              \
        for (volatile int turn = 0; turn < 100000; turn++)

FRAME static void burn(long milliseconds)
{
    REPEAT_FOR(milliseconds)
    {
    }
}
