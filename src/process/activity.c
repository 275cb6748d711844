#include "process/activity.h"

#include "process/proc.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINE_SIZE = 512 };

bool activity_init(struct activity *activity, pid_t thread)
{
    *activity = (struct activity){.thread = thread,
                                  .times_file = proc_open(thread, "schedstat"),
                                  .state_file = proc_open(thread, "stat")};
    activity_read_times(activity);
    activity_read_state(activity);
    return activity->times_file >= 0 && activity->state_file >= 0;
}

void activity_deinit(struct activity *activity)
{
    closep(&activity->times_file);
    closep(&activity->state_file);
}

static bool read_line(int file, char line[LINE_SIZE])
{
    ssize_t size = pread(file, line, LINE_SIZE - 1, 0);
    line[size > 0 ? size : 0] = '\0';
    return size > 0;
}

/* The field after `skipped` others. */
static uint64_t number_at(const char *fields, unsigned skipped)
{
    while (skipped-- && (fields = strchr(fields, ' ')))
        fields++;
    return fields ? strtoull(fields, NULL, 0) : 0;
}

/* CPU_TIME READY_TIME TURNS */
bool activity_read_times(struct activity *activity)
{
    char line[LINE_SIZE];
    if (!read_line(activity->times_file, line))
        return false;
    uint64_t cpu_time = number_at(line, 0), turns = number_at(line, 2);
    bool has_changed = cpu_time != activity->cpu_time || turns != activity->turns;
    activity->cpu_time = cpu_time;
    activity->ready_time = number_at(line, 1);
    activity->turns = turns;
    return has_changed;
}

/* ID (NAME) STATE ..., in which the name may hold anything. */
void activity_read_state(struct activity *activity)
{
    enum { MINOR_FAULTS = 7, MAJOR_FAULTS = 9 };
    char line[LINE_SIZE];
    read_line(activity->state_file, line);
    const char *open = strchr(line, '('), *close = strrchr(line, ')');
    activity->state = 'X';
    if (!open || !close)
        return;
    (void)snprintf(activity->name, sizeof activity->name, "%.*s", (int)(close - open - 1),
                   open + 1);
    const char *fields = close + strlen(") ");
    activity->state = fields[0];
    activity->page_faults = number_at(fields, MINOR_FAULTS) + number_at(fields, MAJOR_FAULTS);
}

/* NUMBER, six arguments, RSP RIP. Outside a call, as in a page fault: -1 RSP RIP. Or `running`. */
bool activity_read_call(const struct activity *activity, struct user_regs_struct *registers)
{
    char line[LINE_SIZE];
    CLEANUP(closep) int file = proc_open(activity->thread, "syscall");
    if (!read_line(file, line) || line[0] == 'r')
        return false;
    *registers = (struct user_regs_struct){.orig_rax = number_at(line, 0)};
    unsigned long long *arguments[] = {&registers->rdi, &registers->rsi, &registers->rdx,
                                       &registers->r10, &registers->r8,  &registers->r9};
    unsigned field = 1;
    if (line[0] != '-')
        array_each (argument, arguments)
            **argument = number_at(line, field++);
    registers->rsp = number_at(line, field);
    registers->rip = number_at(line, field + 1);
    return registers->rip;
}

bool activity_ignores_signal(pid_t thread, int signal_number)
{
    bool by_default = signal_number == SIGCHLD || signal_number == SIGCONT ||
                      signal_number == SIGURG || signal_number == SIGWINCH;
    uint64_t set = proc_status_number(thread, by_default ? "SigCgt" : "SigIgn", 16);
    return (set >> (signal_number - 1) & 1) != by_default;
}
