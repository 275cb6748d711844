#include "sample/footprint.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/user.h>
#include <unistd.h>

enum {
    ALLOWED_GROWTH = 8 << 20,
    SHARED_FIELD = 3, /* After the size and the resident size. */
};

/* 0 without /proc. */
static uint64_t resident_file_pages(const struct footprint *footprint)
{
    char fields[128] = "", *at = fields;
    if (pread(footprint->descriptor, fields, sizeof fields - 1, 0) < 0)
        return 0;
    uint64_t pages = 0;
    for (int field = 1; field <= SHARED_FIELD; field++)
        pages = strtoull(at, &at, 10);
    return pages;
}

void footprint_init(struct footprint *footprint)
{
    footprint->descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    footprint_reset(footprint);
}

void footprint_deinit(struct footprint *footprint)
{
    closep(&footprint->descriptor);
}

bool footprint_has_grown(struct footprint *footprint)
{
    uint64_t pages = resident_file_pages(footprint);
    footprint->least = MIN(footprint->least, pages);
    return pages - footprint->least > ALLOWED_GROWTH / PAGE_SIZE;
}

void footprint_reset(struct footprint *footprint)
{
    footprint->least = resident_file_pages(footprint);
}
