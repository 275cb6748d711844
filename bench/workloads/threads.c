/* threads COUNT MILLISECONDS: so many threads, each of which computes for so long. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static long milliseconds;

static long milliseconds_used(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void *compute(void *start)
{
    pthread_barrier_wait(start);
    while (milliseconds_used() < milliseconds)
        for (volatile int step = 0; step < 100000; step++) {
        }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int count = atoi(argv[1]);
    milliseconds = atol(argv[2]);
    pthread_t threads[count];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, count);
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, compute, &start))
            return 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
