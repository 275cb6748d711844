/* Long functions that only call, below enough code that a profile saves excerpts of them. */
#include "burn.h"

#define SKIP(bytes) __asm__ volatile("jmp 1f; .fill " #bytes " / 3, 3, 0xc0ff48; 1:")

__attribute__((noinline)) void only_calls(void)
{
    SKIP(900);
    burn(40);
    SKIP(900);
    burn(40);
    SKIP(900);
}

__attribute__((noinline)) void works_later(void)
{
    SKIP(900);
    burn(40);
    for (volatile int i = 0; i < 50000000; i++)
        continue;
}

int main(void)
{
    SKIP(300000);
    burn(40);
    only_calls();
    works_later();
    return 0;
}
