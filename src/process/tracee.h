/*
 * The ptrace requests on one thread, with types. All but seizing and interrupting need it stopped.
 * Any may fail at any time, because SIGKILL wakes a stopped thread.
 */
#pragma once

#include "base/address.h"
#include "base/error.h"
#include "base/registers.h"

#include <sys/types.h>
#include <sys/user.h>

/* The bytes below rsp that a function may use. */
enum { TRACEE_RED_ZONE = 128 };

/* A request whose only argument is a number: a signal to deliver, or options. */
bool tracee_request(int request, pid_t id, uintptr_t number);

/* Why PTRACE_SEIZE has failed with that error number. `tracer` is the one it has, or 0. */
struct error *tracee_explain_refusal(pid_t process, pid_t tracer, int cause);

bool tracee_get_all(pid_t id, struct user_regs_struct *user);
void tracee_set_all(pid_t id, const struct user_regs_struct *user);
struct registers tracee_general_registers(const struct user_regs_struct *user);
bool tracee_is_64_bit(const struct user_regs_struct *user);

/* Whether it is on its way back from a `syscall` instruction, whose number is in orig_rax. */
bool tracee_is_leaving_call(const struct user_regs_struct *user);

/* These two need no stop. A read gives the number of bytes before the first gap. */
size_t tracee_read_memory(pid_t id, struct run_addr address, void *buffer, size_t size);
bool tracee_write_memory(pid_t id, struct run_addr address, const void *bytes, size_t size);

/* Also writes to memory that is read-only. `size` is a multiple of 8. */
bool tracee_write_code(pid_t id, struct run_addr address, const void *bytes, size_t size);

bool tracee_read_registers(pid_t id, struct registers *registers);
void tracee_set_rip(pid_t id, uint64_t rip);
void tracee_clear_trap_flag(pid_t id);

/* The low eight bytes of one of xmm0 to xmm15. */
bool tracee_read_vector(pid_t id, unsigned index, uint64_t *value);

/* The si_code of the signal that it stopped for, or 0. */
int tracee_signal_code(pid_t id);

/* Whether a step or a breakpoint has raised a SIGTRAP that it has not yet stopped for. */
bool tracee_awaits_trap(pid_t id);

/* At a fork or clone, the new thread; at an exec, its own former id. Or 0. */
pid_t tracee_event_id(pid_t id);

/* At a fork or clone, whether the new thread has the same memory, and not a copy. */
bool tracee_shares_memory(pid_t id);
