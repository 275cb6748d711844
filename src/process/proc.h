/* Reading /proc. Any read may fail at any time, because the thread has ended. */
#pragma once

#include "base/text.h"
#include "base/vector.h"

#include <sys/types.h>

/* Opens /proc/ID/task/ID/NAME, which for any thread tells of that thread alone. Or gives -1. */
int proc_open(pid_t id, const char *name);

/* Replaces `content` with all of that file. On failure, errno says why. */
bool proc_read(pid_t id, const char *name, struct text *content);

/* A field of the status file, such as "Tgid". 0 if there is none. */
uint64_t proc_status_number(pid_t id, const char *field, int base);

/* Appends the threads of a process, the first one first. */
void proc_list_threads(pid_t process, id_vector *threads);

/* A number in /proc/sys/kernel, such as "yama/ptrace_scope". 0 if there is none. */
long proc_kernel_setting(const char *name);
