/* A hot loop with an inlined function, a costly call, and a long stretch that never runs. */
#include <stdint.h>
#include <time.h>

static volatile uint64_t sink;

static inline uint64_t scramble(uint64_t value)
{
    return (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
}

#define TEN_TIMES(step) (step, step, step, step, step, step, step, step, step, step)

__attribute__((noipa)) uint64_t churn(uint64_t value, int rounds)
{
    for (int round = 0; round < rounds; round++)
        value = scramble(value) + round;
    if (rounds == 1)
        TEN_TIMES(TEN_TIMES(sink = 7));
    return value;
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 4)
        sink = churn(sink, 1000000);
    return 0;
}
