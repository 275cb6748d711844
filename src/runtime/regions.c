#include "runtime/regions.h"

#include "base/text.h"
#include "runtime/cache.h"
#include "runtime/functions.h"
#include "runtime/journal.h"
#include "runtime/kernel.h"
#include "runtime/shadow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

static VECTOR(struct code_region) regions; /* Sorted and disjoint. */

/* One line of the list. */
struct mapping {
    uint64_t start, end, offset, inode;
    const char *permissions, *path;
};

static struct mapping parse(char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.permissions = line + 1;
    mapping.offset = strtoull(mapping.permissions + sizeof "rwxp", &line, 16);
    mapping.inode = strtoull(strchr(line + 1, ' '), &line, 10);
    mapping.path = line + strspn(line, " ");
    return mapping;
}

/* A program may have used up its descriptors, so for this moment the limit is raised. */
static long open_list(void)
{
    static const char path[] = "/proc/thread-self/maps";
    long descriptor = KERNEL(open, path, O_RDONLY | O_CLOEXEC);
    uint64_t limit[2];
    if (descriptor == -EMFILE && KERNEL(getrlimit, RLIMIT_NOFILE, limit) == 0) {
        uint64_t raised[2] = {limit[1], limit[1]};
        KERNEL(setrlimit, RLIMIT_NOFILE, raised);
        descriptor = KERNEL(open, path, O_RDONLY | O_CLOEXEC);
        KERNEL(setrlimit, RLIMIT_NOFILE, limit);
    }
    if (descriptor < 0)
        journal_fail(0, 0, "cannot read %s, which says where the program's code lies: %s", path,
                     strerror((int)-descriptor));
    return descriptor;
}

/* The mapping's strings are in `list`. */
static bool find_mapping(uint64_t address, struct text *list, struct mapping *mapping)
{
    long descriptor = open_list(), got;
    char buffer[PAGE_BYTES];
    size_t next = 0;
    *mapping = (struct mapping){0};
    while (mapping->end <= address && (got = KERNEL(read, descriptor, buffer, sizeof buffer)) > 0) {
        text_add_bytes(list, buffer, got);
        char *lines = text_string(list), *end;
        for (; mapping->end <= address && (end = strchr(lines + next, '\n'));
             next = end + 1 - lines) {
            *end = '\0';
            *mapping = parse(lines + next);
        }
    }
    KERNEL(close, descriptor);
    return mapping->start <= address && address < mapping->end;
}

struct code_region *regions_find(uint64_t address)
{
    size_t index = vector_lower_bound(&regions, end, address + 1);
    if (index < regions.count && regions.items[index].start <= address && address < UINT64_MAX)
        return &regions.items[index];

    CLEANUP(text_deinit) struct text list = {0};
    struct mapping mapping;
    if (!find_mapping(address, &list, &mapping) || mapping.permissions[2] != 'x')
        return NULL;
    /* The kernel may have joined it to a neighbour that is known. */
    struct code_region region = {
        .start = index ? MAX(mapping.start, regions.items[index - 1].end) : mapping.start,
        .end = index < regions.count ? MIN(mapping.end, regions.items[index].start) : mapping.end,
        .may_change = mapping.permissions[1] == 'w' || mapping.permissions[3] == 's',
    };
    size_t path_size = strlen(mapping.path) + 1;
    struct record_region *record = journal_reserve(RECORD_REGION, sizeof *record + path_size);
    record->start = region.start;
    record->end = region.end;
    record->offset = region.offset = mapping.offset + (region.start - mapping.start);
    record->inode = mapping.inode;
    memcpy(record->path, mapping.path, path_size);
    region.number = journal_commit();
    if (tracking_is_on() && *mapping.path)
        functions_ask(&region);

    vector_push(&regions, region);
    memmove(&regions.items[index + 1], &regions.items[index],
            (regions.count - 1 - index) * sizeof region);
    regions.items[index] = region;
    return &regions.items[index];
}

void regions_forget(uint64_t start, uint64_t size)
{
    size_t first = vector_lower_bound(&regions, end, start + 1), end = first;
    for (; size && end < regions.count && regions.items[end].start < start + size; end++) {
        vector_deinit(&regions.items[end].spans);
        for (struct block *block = regions.items[end].blocks; block; block = block->next_in_region)
            cache_discard(block);
    }
    if (end == first)
        return;
    memmove(&regions.items[first], &regions.items[end],
            (regions.count - end) * sizeof *regions.items);
    regions.count -= end - first;
}

void regions_drop_blocks(void)
{
    vector_each (region, &regions)
        region->blocks = NULL;
}
