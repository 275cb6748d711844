/*
 * The ptrace requests on one thread, with types. All but seizing and interrupting need it stopped.
 * Any may fail at any time, because SIGKILL wakes a stopped thread.
 */
#pragma once

#include "base/registers.h"

#include <sys/types.h>

/* A request whose only argument is a number: a signal to deliver, or options. */
bool tracee_request(int request, pid_t id, uintptr_t number);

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
