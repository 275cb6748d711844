/*
 * Bound by the latency of a multiplication, so that a busy host hardly changes its time. The
 * argument is the number of rounds, each of about a second.
 */
#include <stdlib.h>

int main(int argc, char **argv)
{
    long steps = (argc > 1 ? atol(argv[1]) : 1) * 1000000000;
    for (long product = 3, i = 0; i < steps; i++)
        __asm__ volatile("imul %0, %0" : "+r"(product));
    return 0;
}
