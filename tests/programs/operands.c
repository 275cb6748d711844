/* With -O2: each kind of thing that an operand can refer to, and two functions with equal code. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

int counter;
long table[16];
__thread int per_thread;

NOINLINE int left_twin(int x)
{
    return x * 77 + 1;
}

NOINLINE int right_twin(int x)
{
    return x * 77 + 1;
}

NOINLINE double scaled(double x, float y)
{
    return x * 3.25 + y * 0.1f;
}

NOINLINE int bump(int index)
{
    table[3] += index;
    return ++counter + ++per_thread;
}

NOINLINE int greet(int kind)
{
    switch (kind) {
    case 0:
        return puts("hello\tworld") + 1;
    case 1:
        return puts("grüße") + 2;
    case 2:
        return left_twin(counter) + 3;
    case 3:
        return bump(4) + 4;
    case 4:
        return fputc('x', stderr) + 5;
    }
    return 0;
}

int main(int argc, char **argv)
{
    return greet(argc) + right_twin(argc) + bump(argv[0][0]) + (int)scaled(argc, argc);
}
