// With -O2: overloads, a template, inlining two deep, a cold part, a clone and a jump table.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define NOINLINE __attribute__((noinline))

namespace shapes
{

static inline long square(long side)
{
    return side * side; // square's line
}

inline long volume(long side)
{
    return square(side) * side + (side >> 3);
}

NOINLINE long measure(const char *text)
{
    if (!*text)
        throw std::runtime_error("empty");
    return volume(strtol(text, nullptr, 0));
}

NOINLINE long measure(double radius)
{
    return radius * 3.25;
}

NOINLINE static long scale(const long *factor, int rounds)
{
    long result = 0;
    for (int i = 0; i < rounds; i++)
        result += (*factor * i) ^ result;
    return result;
}

template <class T> NOINLINE T twice(T value)
{
    return value + value;
}

NOINLINE long apply(int operation, long x)
{
    switch (operation) {
    case 0:
        return x + 7;
    case 1:
        return volume(x);
    case 2:
        return x >> 3;
    case 3:
        return puts("three\n");
    case 4:
        return -x;
    case 5:
        return x ^ 85;
    }
    return 0;
}

} // namespace shapes

int main(int argc, char **argv)
{
    long factor = argc;
    printf("%ld %ld\n", shapes::measure(argv[0]), shapes::measure(argc * 1.5));
    printf("%d %f\n", shapes::twice(argc), shapes::twice(argc * 0.5));
    return shapes::apply(argc, shapes::scale(&factor, 100)) == 1;
}
