#include "process/breakpoints.h"

#include <fcntl.h>
#include <unistd.h>

enum { INT3 = 0xcc };

struct site {
    uint32_t wishes, lifts;
    uint8_t original; /* INT3 if there is nothing to put back. */
    bool is_planted;
};

void breakpoints_init(struct breakpoints *breakpoints, pid_t id)
{
    CLEANUP(freep) char *path = string_format("/proc/%d/mem", id);
    *breakpoints = (struct breakpoints){.memory = open(path, O_RDWR | O_CLOEXEC)};
}

void breakpoints_deinit(struct breakpoints *breakpoints)
{
    closep(&breakpoints->memory);
    map_deinit(&breakpoints->sites);
    arena_deinit(&breakpoints->arena);
}

bool breakpoints_read(const struct breakpoints *breakpoints, struct run_addr address, void *bytes,
                      size_t size)
{
    return pread(breakpoints->memory, bytes, size, (off_t)address.value) == (ssize_t)size;
}

static bool write_byte(const struct breakpoints *breakpoints, struct run_addr address, uint8_t byte)
{
    return pwrite(breakpoints->memory, &byte, 1, (off_t)address.value) == 1;
}

void breakpoints_write(const struct breakpoints *breakpoints, struct run_addr address, uint8_t byte)
{
    write_byte(breakpoints, address, byte);
}

/* The program may have rewritten or unmapped its code meanwhile, and then that is left alone. */
static void restore(const struct breakpoints *breakpoints, struct run_addr address,
                    const struct site *site)
{
    uint8_t now;
    if (breakpoints_read(breakpoints, address, &now, 1) && now == INT3)
        write_byte(breakpoints, address, site->original);
}

static void update(const struct breakpoints *breakpoints, struct run_addr address,
                   struct site *site)
{
    bool belongs = site->wishes && !site->lifts;
    if (belongs && !site->is_planted) {
        site->is_planted = breakpoints_read(breakpoints, address, &site->original, 1) &&
                           write_byte(breakpoints, address, INT3);
    } else if (!belongs && site->is_planted) {
        restore(breakpoints, address, site);
        site->is_planted = false;
    }
}

static struct site *site_at(const struct breakpoints *breakpoints, struct run_addr address)
{
    return map_get(&breakpoints->sites, address.value).pointer;
}

void breakpoints_want(struct breakpoints *breakpoints, struct run_addr address)
{
    union map_value *slot = map_slot(&breakpoints->sites, address.value);
    if (!slot->pointer)
        slot->pointer = arena_new(&breakpoints->arena, struct site, .original = INT3);
    struct site *site = slot->pointer;
    site->wishes++;
    update(breakpoints, address, site);
}

void breakpoints_withdraw(struct breakpoints *breakpoints, struct run_addr address)
{
    struct site *site = site_at(breakpoints, address);
    if (site && site->wishes) {
        site->wishes--;
        update(breakpoints, address, site);
    }
}

bool breakpoints_lift(struct breakpoints *breakpoints, struct run_addr address)
{
    struct site *site = site_at(breakpoints, address);
    if (!site || !site->wishes)
        return false;
    site->lifts++;
    update(breakpoints, address, site);
    return true;
}

void breakpoints_put_back(struct breakpoints *breakpoints, struct run_addr address)
{
    struct site *site = site_at(breakpoints, address);
    if (site && site->lifts) {
        site->lifts--;
        update(breakpoints, address, site);
    }
}

bool breakpoints_own(const struct breakpoints *breakpoints, struct run_addr address)
{
    const struct site *site = site_at(breakpoints, address);
    return site && site->original != INT3;
}

void breakpoints_forget(struct breakpoints *breakpoints, struct run_addr start, struct run_addr end)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&breakpoints->sites, entry));)
        if (start.value <= entry->key && entry->key < end.value)
            *(struct site *)entry->value.pointer = (struct site){.original = INT3};
}

/* Other threads went on since the fork, so it is not known which were planted then. */
void breakpoints_clean_copy(const struct breakpoints *breakpoints, const struct breakpoints *copy)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&breakpoints->sites, entry));)
        restore(copy, (struct run_addr){entry->key}, entry->value.pointer);
}
