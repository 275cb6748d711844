/* What the scheduler knows of one thread. /proc tells it without disturbing the thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum { ACTIVITY_NAME_SIZE = 64 };

struct activity {
    pid_t thread;
    int times_file, state_file;

    /* Set by activity_read_times. */
    uint64_t cpu_time;   /* In nanoseconds. It lags while the thread is on a processor. */
    uint64_t ready_time; /* Spent waiting for a processor. It grows when a wait ends. */
    uint64_t turns;      /* How often it was given a processor. */

    /* Set by activity_read_state. */
    char state; /* As in ps. R also stands for ready to run. */
    uint64_t page_faults;
    char name[ACTIVITY_NAME_SIZE];
};

/* Reads both. False if the files cannot be opened; deinitialise it even then. */
bool activity_init(struct activity *activity, pid_t thread);
void activity_deinit(struct activity *activity);

/* Says whether they have changed. */
bool activity_read_times(struct activity *activity);
void activity_read_state(struct activity *activity);

/* Of a thread that sleeps: rip, rsp, and the number and arguments of its system call. */
bool activity_read_call(const struct activity *activity, struct user_regs_struct *registers);

/* Whether a signal would have no effect on a process. */
bool activity_ignores_signal(pid_t thread, int signal_number);
