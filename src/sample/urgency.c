#include "sample/urgency.h"

#include "base/clock.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HIGHEST_PRIORITY = -20 };

#define SHORTEST_SLICE (MILLISECOND / 10)

/* As in sched_setattr(2). The kernel's header for it clashes with the C library's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

void urgency_claim(void)
{
    struct scheduling wish = {0};
    if (syscall(SYS_sched_getattr, 0, &wish, sizeof wish, 0) != 0 || wish.policy != SCHED_NORMAL)
        return;
    /* Since Linux 6.12, anyone may have shorter turns that come sooner. */
    wish.flags = SCHED_FLAG_RESET_ON_FORK;
    wish.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &wish, 0);
    if (wish.nice) /* The user has chosen. */
        return;
    wish.nice = HIGHEST_PRIORITY;
    syscall(SYS_sched_setattr, 0, &wish, 0);
}
