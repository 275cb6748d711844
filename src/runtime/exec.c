/*
 * An exec starts the runtime anew, with the program's own arguments and environment as its
 * arguments. Whatever the runtime cannot run is left to the kernel, which then either refuses it
 * with the right error or runs it uncounted.
 */
#include "base/executable.h"
#include "base/vector.h"
#include "runtime/journal.h"
#include "runtime/kernel.h"
#include "runtime/signals.h"
#include "runtime/switch.h"
#include "runtime/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct request {
    char path[PATH_MAX];
    char numbers[ARGUMENT_FIRST][sizeof "-2147483648"];
    int opened; /* A descriptor that the path needs, or -1. */
};

/* Makes the path mean the same after the exec, when descriptors may be closed. */
static bool read_path(struct request *request, int folder, uint64_t address)
{
    char given[PATH_MAX], link[sizeof "/proc/self/fd/-2147483648"];
    const char *own = identity_path_for(address);
    if (!kernel_copy_string(given, sizeof given, own ? (uintptr_t)own : address))
        return false;
    if (given[0] == '/' || folder == AT_FDCWD) {
        memcpy(request->path, given, sizeof given);
        return true;
    }
    snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    CLEANUP(freep) char *real = realpath(link, NULL);
    if (!real) { /* A file without a name, such as a memory file. */
        request->opened = dup(folder);
        snprintf(link, sizeof link, "/proc/self/fd/%d", request->opened);
    }
    return snprintf(request->path, sizeof request->path, "%s%s%s", real ?: link, *given ? "/" : "",
                    given) < (int)sizeof request->path;
}

static bool add_words(string_vector *words, uint64_t list)
{
    for (const char *word; list; list += sizeof word) {
        if (!switch_copy(&word, pointer_to(list), sizeof word))
            return false;
        if (!word)
            break;
        vector_push(words, word);
    }
    return true;
}

static bool make_arguments(struct thread *thread, struct request *request, const uint64_t lists[2])
{
    string_vector words = {0};
    vector_fill(&words, ARGUMENT_FIRST);
    bool is_read = add_words(&words, lists[0]);
    int values[ARGUMENT_FIRST] = {[ARGUMENT_DESCRIPTOR] = thread->group->descriptor,
                                  [ARGUMENT_REPLACED] = journal_number(),
                                  [ARGUMENT_COUNT] = (int)words.count - ARGUMENT_FIRST};
    for (int i = 0; i < ARGUMENT_FIRST; i++) {
        snprintf(request->numbers[i], sizeof request->numbers[i], "%d", values[i]);
        words.items[i] = request->numbers[i];
    }
    words.items[0] = program_invocation_name;
    words.items[ARGUMENT_PATH] = request->path;
    is_read = is_read && add_words(&words, lists[1]);
    vector_push(&words, NULL);
    free(thread->exec_arguments);
    thread->exec_arguments = words.items;
    return is_read;
}

static bool prepare(struct thread *thread, struct request *request, bool is_at,
                    const uint64_t arguments[6])
{
    static struct executable executable;
    if (!read_path(request, is_at ? (int)arguments[0] : AT_FDCWD, arguments[is_at]))
        return false;
    bool can_run = executable_open(&executable, request->path);
    executable_close(&executable);
    if (executable.obstacle)
        journal_warn(0, 0, "%s %s, so it was not counted", request->path, executable.obstacle);
    return can_run && make_arguments(thread, request, arguments + is_at + 1);
}

long exec_call(struct thread *thread, long number, const uint64_t arguments[6])
{
    static const char *const no_variables[] = {NULL};
    struct request request = {.opened = -1};
    runtime_lock();
    bool is_counted = prepare(thread, &request, number == SYS_execveat, arguments);
    thread_note_name(thread);
    runtime_unlock();

    const uint64_t own[6] = {(uintptr_t) "/proc/self/exe", (uintptr_t)thread->exec_arguments,
                             (uintptr_t)no_variables};
    KERNEL(fcntl, thread->group->descriptor, F_SETFD, is_counted ? 0 : FD_CLOEXEC);
    signals_prepare_exec(thread->group);
    long result =
        is_counted ? switch_system_call(SYS_execve, own) : switch_system_call(number, arguments);
    signals_cancel_exec(thread->group);
    KERNEL(close, request.opened);
    return result;
}
