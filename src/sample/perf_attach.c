#include "sample/perf_attach.h"

#include "base/map.h"
#include "process/proc.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ATTEMPTS = 3 };

static struct error *explain_failure(pid_t process, int cause)
{
    if (cause == EMFILE)
        return error_new("process %d has too many threads for our limit of open files; raise "
                         "`ulimit -Hn`, or use `--sampler ptrace`",
                         process);
    if (cause == EACCES && proc_status_number(process, "Uid", 10) != getuid())
        return error_new("process %d belongs to another user; record as that user, or as root",
                         process);
    return error_new("cannot open perf events on process %d: %s; run asmscope with sudo", process,
                     strerror(cause));
}

/* A thread that has ended since it was listed is no failure. */
static struct error *feed_from(pid_t process, pid_t thread, struct perf_tap *tap)
{
    struct perf_event_attr attributes = tap->attributes;
    attributes.inherit = true;
    int feeder =
        syscall(SYS_perf_event_open, &attributes, thread, tap->processor, -1, PERF_FLAG_FD_CLOEXEC);
    if (feeder < 0)
        return errno == ESRCH ? NULL : explain_failure(process, errno);
    vector_push(&tap->feeders, feeder);
    if (ioctl(feeder, PERF_EVENT_IOC_SET_OUTPUT, tap->descriptor) != 0)
        return explain_failure(process, errno);
    return NULL;
}

static bool has_other_threads(pid_t process, const id_vector *known)
{
    CLEANUP(map_deinit) struct map set = {0};
    vector_each (thread, known)
        map_slot(&set, *thread)->id = 1;
    CLEANUP(vector_deinit) id_vector threads = {0};
    proc_list_threads(process, &threads);
    vector_each (thread, &threads)
        if (!map_get(&set, *thread).id)
            return true;
    return false;
}

/*
 * A thread that starts meanwhile may or may not have inherited our events. To open more for it
 * might count it twice, so we start over.
 */
struct error *perf_attach(pid_t process, perf_taps *taps)
{
    for (int attempt = 1;; attempt++) {
        CLEANUP(vector_deinit) id_vector threads = {0};
        proc_list_threads(process, &threads);
        vector_each (thread, &threads)
            vector_each (tap, taps)
                TRY(feed_from(process, *thread, tap));
        if (attempt == ATTEMPTS || !has_other_threads(process, &threads))
            break;
        vector_each (tap, taps)
            perf_close_feeders(tap);
    }
    if (!taps->items[0].feeders.count)
        return error_new("process %d ended before it could be sampled; name one that runs",
                         process);
    vector_each (tap, taps)
        vector_each (feeder, &tap->feeders)
            ioctl(*feeder, PERF_EVENT_IOC_ENABLE, 0);
    return NULL;
}
