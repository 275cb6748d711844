#include "base/truncation.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/user.h>

static atomic_bool met;

static void supply_zeros(int number, siginfo_t *fault, void *context __attribute__((unused)))
{
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % PAGE_SIZE;
    if (fault->si_code == BUS_ADRERR &&
        mmap(page, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == page) {
        met = true;
        return;
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void truncation_tolerate(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = supply_zeros, .sa_flags = SA_SIGINFO},
              NULL);
}

bool truncation_was_met(void)
{
    return met;
}
