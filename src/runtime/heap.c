#include "runtime/kernel.h"
#include "runtime/regions.h"
#include "runtime/system_calls.h"

#include <sys/mman.h>

static uint64_t start, current;

void heap_start_at(uint64_t address)
{
    start = current = page_ceiling(address);
}

static bool resize(uint64_t old_end, uint64_t new_end)
{
    if (new_end > old_end)
        return !kernel_failed(KERNEL(mmap, old_end, new_end - old_end, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1));
    regions_forget(new_end, old_end - new_end);
    return new_end == old_end || KERNEL(munmap, new_end, old_end - new_end) == 0;
}

long heap_move_break(uint64_t wanted)
{
    runtime_lock();
    if (page_ceiling(wanted) >= start && wanted >= start &&
        resize(page_ceiling(current), page_ceiling(wanted)))
        current = wanted;
    uint64_t result = current;
    runtime_unlock();
    return (long)result;
}
