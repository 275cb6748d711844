#include "process/tracee.h"

#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

bool tracee_request(int request, pid_t id, uintptr_t number)
{
    return ptrace(request, id, NULL, number) == 0;
}

bool tracee_read_registers(pid_t id, struct registers *registers)
{
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, id, NULL, &user) != 0)
        return false;
    *registers = (struct registers){
        {user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi, user.rbp, user.rsp, user.r8,
         user.r9, user.r10, user.r11, user.r12, user.r13, user.r14, user.r15, user.rip},
        ALL_REGISTERS,
    };
    return true;
}

void tracee_set_rip(pid_t id, uint64_t rip)
{
    ptrace(PTRACE_POKEUSER, id, offsetof(struct user, regs.rip), rip);
}

void tracee_clear_trap_flag(pid_t id)
{
    enum { TRAP_FLAG = 0x100 };
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, id, NULL, &user) == 0)
        ptrace(PTRACE_POKEUSER, id, offsetof(struct user, regs.eflags), user.eflags & ~TRAP_FLAG);
}

bool tracee_read_vector(pid_t id, unsigned index, uint64_t *value)
{
    enum { VECTOR_SIZE = 16 };
    struct user_fpregs_struct user;
    if (index >= sizeof user.xmm_space / VECTOR_SIZE ||
        ptrace(PTRACE_GETFPREGS, id, NULL, &user) != 0)
        return false;
    memcpy(value, (const char *)user.xmm_space + (size_t)index * VECTOR_SIZE, sizeof *value);
    return true;
}

int tracee_signal_code(pid_t id)
{
    siginfo_t signal;
    return ptrace(PTRACE_GETSIGINFO, id, NULL, &signal) == 0 ? signal.si_code : 0;
}

bool tracee_awaits_trap(pid_t id)
{
    siginfo_t pending;
    for (struct __ptrace_peeksiginfo_args which = {.nr = 1};
         ptrace(PTRACE_PEEKSIGINFO, id, &which, &pending) == 1; which.off++)
        if (pending.si_signo == SIGTRAP && pending.si_code > SI_USER)
            return true;
    return false;
}

pid_t tracee_event_id(pid_t id)
{
    unsigned long message;
    return ptrace(PTRACE_GETEVENTMSG, id, NULL, &message) == 0 ? (pid_t)message : 0;
}

bool tracee_shares_memory(pid_t id)
{
    struct user_regs_struct user;
    if (ptrace(PTRACE_GETREGS, id, NULL, &user) != 0)
        return false;
    if (user.orig_rax == SYS_clone3) /* Its argument is a structure that starts with the flags. */
        return ptrace(PTRACE_PEEKDATA, id, user.rdi, NULL) & CLONE_VM;
    return user.orig_rax == SYS_clone ? user.rdi & CLONE_VM : user.orig_rax == SYS_vfork;
}
