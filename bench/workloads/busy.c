/* Each of some threads makes the same calls, direct and indirect, for about a second. */
#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 64 };

__attribute__((noinline)) static unsigned long step(unsigned long value)
{
    return value & 1 ? 3 * value + 1 : value / 2;
}

static void *work(void *seed)
{
    unsigned long (*volatile indirectly)(unsigned long) = step;
    unsigned long value = 27;
    for (long i = 0; i < 200000000; i++)
        value = indirectly(step(value));
    return (char *)seed + value;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    int count = argc > 1 ? atoi(argv[1]) % MOST_THREADS : 1;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
