// Frames that compilers build in more than one way: huge, realigned, variable, and with handlers.
#include <alloca.h>
#include <cstdlib>
#include <string>

void use(void *, long = 0, long = 0, long = 0, long = 0, long = 0, long = 0, long = 0);
[[noreturn]] void give_up(long, long, long, long, long, long, long);

void huge()
{
    char buffer[100000];
    use(buffer);
}

void realigned(long size)
{
    alignas(64) char fixed[64];
    use(fixed, (long)alloca(size));
}

void variable(long rounds)
{
    for (long size = 1; size < rounds; size++) {
        char buffer[size];
        use(buffer, 1, 2, 3, 4, 5, 6, size);
    }
}

long handled(const char *text)
{
    std::string copy = text;
    try {
        use(&copy, 1, 2, 3, 4, 5, 6, 7);
    } catch (int code) {
        if (code)
            give_up(code, 2, 3, 4, 5, 6, 7);
        return 0;
    }
    return copy.size();
}
