/* Causes known numbers of events: three times as many in `many` as in `few`. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096 };

static inline __attribute__((always_inline)) void cause(const char *what, long count)
{
    if (strcmp(what, "sleeps") == 0) {
        while (count--)
            nanosleep(&(struct timespec){0, 1000}, NULL);
        return;
    }
    size_t size = count * PAGE;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (volatile char *page = pages; page < pages + size; page += PAGE)
        *page = 1;
    munmap(pages, size);
}

__attribute__((noipa)) void many(const char *what, long count)
{
    cause(what, 3 * count);
}

__attribute__((noipa)) void few(const char *what, long count)
{
    cause(what, count);
}

/* events faults|sleeps COUNT ROUNDS */
int main(int argc, char **argv)
{
    for (long round = argc == 4 ? atol(argv[3]) : 0; round > 0; round--) {
        many(argv[1], atol(argv[2]));
        few(argv[1], atol(argv[2]));
    }
    return argc != 4;
}
