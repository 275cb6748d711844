/*
 * single_step FILE PROGRAM: runs the program one instruction at a time, and writes to FILE how
 * often control went from each address to each other, as "from to times". The first line is its
 * entry.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 1 << 20 };

static struct edge {
    unsigned long from, to, times;
} edges[SLOTS];

static void count(unsigned long from, unsigned long to)
{
    size_t slot = (from * 31 + to) % SLOTS;
    while (edges[slot].times && (edges[slot].from != from || edges[slot].to != to))
        slot = (slot + 1) % SLOTS;
    edges[slot] = (struct edge){from, to, edges[slot].times + 1};
}

int main(int argument_count, char **arguments)
{
    pid_t child = argument_count > 2 ? fork() : -1;
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(arguments[2], arguments + 2);
    }
    FILE *out = child > 0 ? fopen(arguments[1], "w") : NULL;
    unsigned long last = 0;
    int status = 0;
    while (out && waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, NULL, &registers);
        if (last)
            count(last, registers.rip);
        else
            fprintf(out, "%llu\n", registers.rip);
        last = registers.rip;
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    count(last, 0);
    for (const struct edge *edge = edges; out && edge < edges + SLOTS; edge++)
        if (edge->times)
            fprintf(out, "%lu %lu %lu\n", edge->from, edge->to, edge->times);
    return !out || !WIFEXITED(status) || fclose(out);
}
