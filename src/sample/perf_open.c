#include "sample/perf_open.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A ring should hold the samples of a sixteenth of a second, in case we are kept waiting. */
    RING_FILLS_A_SECOND = 16,
    WAKE_UPS_A_FILL = 4,
    SMALLEST_RING = 128 << 10,
    ALL_RINGS_LIMIT = 64 << 20,
    SIDE_BAND_FRACTION = 16,
    HIGHEST_PERMISSIVE_PARANOIA = 2,
};

/* The best first. */
static const struct event_type {
    const char *name;
    uint32_t type;
    uint64_t config;
} event_types[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
};

/* What a kernel knows, each with all before it. It refuses an attribute that it does not know. */
enum kernel_feature {
    FEATURE_NONE,
    FEATURE_BUILD_IDS,  /* Linux 5.12 */
    FEATURE_LOST_COUNT, /* Linux 6.0 */
};

struct attempt {
    const struct perf_request *request;
    const struct event_type *type;
    id_vector processors;
    enum kernel_feature features;
    size_t ring_size;
    int cause;        /* The error number of the last failure. */
    bool ring_failed; /* That failure was mmap's. */
};

/* The first line of a file, or "". The caller frees it. */
static char *read_line(const char *path)
{
    char line[BUFSIZ];
    FILE *file = fopen(path, "re");
    bool got = file && fgets(line, sizeof line, file);
    if (file)
        (void)fclose(file);
    return string_copy(got ? line : "");
}

/* 0 if it cannot be read. */
static long kernel_setting(const char *name)
{
    CLEANUP(freep) char *path = string_format("/proc/sys/kernel/%s", name);
    CLEANUP(freep) char *line = read_line(path);
    return strtol(line, NULL, 10);
}

/* From a list such as `0-3,6`. Without it, all that the machine could have. */
static void find_online_processors(id_vector *processors)
{
    CLEANUP(freep) char *list = read_line("/sys/devices/system/cpu/online");
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        long first = strtol(at, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        while (first <= last)
            vector_push(processors, first++);
    }
    if (!processors->count)
        for (long count = sysconf(_SC_NPROCESSORS_CONF); count > 0;)
            vector_push(processors, --count);
}

static size_t wanted_ring_size(uint32_t frequency, size_t processors)
{
    size_t wanted = (size_t)frequency * PERF_RECORD_SAMPLE_SIZE / RING_FILLS_A_SECOND;
    size_t size = 4 * SMALLEST_RING;
    while (size < wanted && 2 * size * processors <= ALL_RINGS_LIMIT)
        size *= 2;
    return size;
}

static struct perf_event_attr attributes_of(const struct attempt *attempt, enum perf_stream stream)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .read_format = attempt->features >= FEATURE_LOST_COUNT ? PERF_FORMAT_LOST : 0,
        .disabled = true,
        .enable_on_exec = true,
        .inherit = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
    };
    perf_record_request(stream, &attributes);
    if (stream == PERF_STREAM_SAMPLES) {
        attributes.type = attempt->type->type;
        attributes.config = attempt->type->config;
        attributes.freq = true;
        attributes.sample_freq = attempt->request->frequency;
        attributes.wakeup_watermark = attempt->ring_size / WAKE_UPS_A_FILL;
    } else {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_DUMMY;
        attributes.build_id = attempt->features >= FEATURE_BUILD_IDS;
        attributes.wakeup_watermark = 1; /* At once, to open a mapped file while it is there. */
    }
    return attributes;
}

static bool open_tap(struct attempt *attempt, enum perf_stream stream, int processor,
                     perf_taps *taps)
{
    struct perf_event_attr attributes = attributes_of(attempt, stream);
    int descriptor = syscall(SYS_perf_event_open, &attributes, attempt->request->process, processor,
                             -1, PERF_FLAG_FD_CLOEXEC);
    attempt->cause = errno;
    attempt->ring_failed = false;
    if (descriptor < 0)
        return false;
    vector_push(taps, {.stream = stream, .descriptor = descriptor});
    size_t size = attempt->ring_size / (stream == PERF_STREAM_SAMPLES ? 1 : SIDE_BAND_FRACTION);
    attempt->ring_failed = !perf_ring_map(&vector_last(taps)->ring, descriptor, size);
    attempt->cause = errno;
    return !attempt->ring_failed;
}

static bool open_all_taps(struct attempt *attempt, perf_taps *taps)
{
    vector_each (processor, &attempt->processors) {
        if (!open_tap(attempt, PERF_STREAM_SAMPLES, *processor, taps) ||
            !open_tap(attempt, PERF_STREAM_SIDE_BAND, *processor, taps)) {
            perf_close(taps);
            return false;
        }
    }
    return true;
}

/*
 * Asks for less until the kernel agrees. Only it knows how much memory we may lock: that depends on
 * two limits, on our capabilities, and on the user's other recordings.
 */
static bool negotiate(struct attempt *attempt, perf_taps *taps)
{
    attempt->features = FEATURE_LOST_COUNT;
    attempt->ring_size = wanted_ring_size(attempt->request->frequency, attempt->processors.count);
    while (!open_all_taps(attempt, taps)) {
        if (attempt->ring_failed && attempt->ring_size > SMALLEST_RING)
            attempt->ring_size /= 2;
        else if (attempt->cause == EINVAL && attempt->features != FEATURE_NONE)
            attempt->features--;
        else
            return false;
    }
    return true;
}

static struct error *explain_refusal(int cause)
{
    long paranoia = kernel_setting("perf_event_paranoid");
    if (cause == EACCES && paranoia > HIGHEST_PERMISSIVE_PARANOIA)
        return error_new("perf_event_open is refused because kernel.perf_event_paranoid is %ld; "
                         "allow it with `sudo sysctl kernel.perf_event_paranoid=2`",
                         paranoia);
    if (prctl(PR_GET_SECCOMP) > 0)
        return error_new("perf_event_open is refused, most likely by this process's seccomp "
                         "filter; in Docker, allow it with `--cap-add PERFMON`");
    if (cause == ENOSYS)
        return error_new("this kernel has no perf_event_open; use one with CONFIG_PERF_EVENTS");
    return error_new("perf_event_open is refused (%s), though kernel.perf_event_paranoid is %ld; "
                     "check the rules of SELinux or AppArmor",
                     strerror(cause), paranoia);
}

static struct error *explain_failure(const struct attempt *attempt)
{
    int cause = attempt->cause;
    if (attempt->ring_failed)
        return error_new("cannot lock memory for the samples: %s; raise `ulimit -l`, or end your "
                         "other recordings",
                         strerror(cause));
    if (cause == EACCES || cause == EPERM || cause == ENOSYS)
        return explain_refusal(cause);
    if (cause == EMFILE)
        return error_new("cannot open two perf events for each processor; raise `ulimit -n`");
    if (attempt->type->type == PERF_TYPE_HARDWARE)
        return error_new("this machine cannot sample %s, as is usual in a virtual machine; use "
                         "`-e cpu-clock`",
                         attempt->type->name);
    return error_new("perf_event_open fails for %s: %s; check that the kernel has perf events",
                     attempt->type->name, strerror(cause));
}

struct error *perf_open(const struct perf_request *request, perf_taps *taps, const char **event)
{
    long highest = kernel_setting("perf_event_max_sample_rate");
    if (highest && request->frequency > highest)
        return error_new("%u Hz is above kernel.perf_event_max_sample_rate; use `-F %ld` or less",
                         request->frequency, highest);

    CLEANUP(vector_deinit) id_vector processors = {0};
    find_online_processors(&processors);
    struct attempt attempt = {.request = request, .processors = processors};
    array_each (type, event_types) {
        if (request->event && !string_equals(request->event, type->name))
            continue;
        attempt.type = type;
        *event = type->name;
        if (negotiate(&attempt, taps))
            return NULL;
    }
    if (!attempt.type)
        return error_new("there is no event '%s'; use cycles or cpu-clock", request->event);
    return explain_failure(&attempt);
}

void perf_close(perf_taps *taps)
{
    vector_each (tap, taps) {
        perf_ring_unmap(&tap->ring);
        close(tap->descriptor);
    }
    vector_deinit(taps);
}
