#include "sample/perf_source.h"

#include "sample/perf_attach.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct arrival {
    struct event *event;
    uint64_t number; /* Keeps events of equal time in their ring's order. */
};

struct perf_source {
    perf_taps taps;
    struct perf_grant grant;
    VECTOR(struct arrival) waiting;
    uint64_t arrivals, latest_time;
    struct perf_tap *draining;
    struct text scratch;
};

struct error *perf_source_create(const struct perf_request *request, struct perf_source **source)
{
    struct perf_source opened = {0};
    struct error *error = perf_open(request, &opened.taps, &opened.grant);
    if (!error && request->runs_already)
        error = perf_attach(request->process, &opened.taps);
    if (error) {
        perf_close(&opened.taps);
        vector_deinit(&opened.grant.events);
        return error;
    }
    *source = memory_get(sizeof opened);
    **source = opened;
    return NULL;
}

void perf_source_destroy(struct perf_source *source)
{
    perf_close(&source->taps);
    vector_deinit(&source->grant.events);
    vector_each (arrival, &source->waiting)
        free(arrival->event);
    vector_deinit(&source->waiting);
    text_deinit(&source->scratch);
    free(source);
}

const struct perf_grant *perf_source_grant(const struct perf_source *source)
{
    return &source->grant;
}

void perf_source_wait(struct perf_source *source, int other, int milliseconds)
{
    CLEANUP(vector_deinit) VECTOR(struct pollfd) watched = {0};
    vector_each (tap, &source->taps)
        vector_push(&watched, {.fd = tap->hung_up ? -1 : tap->descriptor, .events = POLLIN});
    vector_push(&watched, {.fd = other, .events = POLLIN});
    poll(watched.items, watched.count, milliseconds);
    for (size_t i = 0; i < source->taps.count; i++)
        if (watched.items[i].revents & POLLHUP)
            source->taps.items[i].hung_up = true;
}

bool perf_source_has_threads(struct perf_source *source)
{
    perf_source_wait(source, -1, 0);
    vector_each (tap, &source->taps)
        if (!tap->hung_up)
            return true;
    return false;
}

static void take_record(void *context, struct bytes record)
{
    struct perf_source *source = context;
    struct event event;
    const struct perf_tap *tap = source->draining;
    if (!perf_record_parse(tap->stream, tap->attributes.sample_type, record, &event))
        return;
    if (event.kind == EVENT_SAMPLE) {
        event.sample.metric = tap->metric;
        event.sample.weight = event.sample.weight ?: tap->weight;
    }
    if (event.kind == EVENT_LOSS)
        source->draining->lost += event.lost.samples + event.lost.records;
    if (event.time > source->latest_time)
        source->latest_time = event.time;
    vector_push(&source->waiting, {event_copy(&event), source->arrivals++});
}

static void drain_rings(struct perf_source *source)
{
    vector_each (tap, &source->taps) {
        source->draining = tap;
        perf_ring_drain(&tap->ring, &source->scratch, take_record, source);
    }
}

static int compare_arrivals(const void *first, const void *second)
{
    const struct arrival *a = first, *b = second;
    return COMPARE(a->event->time, b->event->time) ?: COMPARE(a->number, b->number);
}

static void deliver_until(struct perf_source *source, uint64_t horizon, event_vector *events)
{
    vector_sort(&source->waiting, compare_arrivals);
    size_t kept = 0;
    vector_each (arrival, &source->waiting) {
        if (arrival->event->time <= horizon)
            vector_push(events, arrival->event);
        else
            source->waiting.items[kept++] = *arrival;
    }
    source->waiting.count = kept;
}

/*
 * While one ring is read, another that was read already may gain an earlier event: the mapping that
 * a sample lies in, say. But whatever led up to an event of the first pass was written before that
 * event, and so is seen by the second pass at the latest.
 */
void perf_source_read(struct perf_source *source, event_vector *events)
{
    drain_rings(source);
    uint64_t horizon = source->latest_time;
    drain_rings(source);
    deliver_until(source, horizon, events);
}

static uint64_t lost_by(int descriptor)
{
    struct {
        uint64_t value, lost;
    } counts;
    return read(descriptor, &counts, sizeof counts) == sizeof counts ? counts.lost : 0;
}

/* A ring tells of a loss only along with its next record, so the last loss must be asked for. */
static void add_untold_loss(const struct perf_source *source, const struct perf_tap *tap,
                            event_vector *events)
{
    uint64_t lost = lost_by(tap->descriptor);
    vector_each (feeder, &tap->feeders)
        lost += lost_by(*feeder);
    if (lost <= tap->lost)
        return;
    struct event loss = {.kind = EVENT_LOSS,
                         .time = source->latest_time,
                         .lost = perf_record_losses(tap->stream, lost - tap->lost)};
    vector_push(events, event_copy(&loss));
}

void perf_source_stop(struct perf_source *source, event_vector *events)
{
    vector_each (tap, &source->taps) {
        ioctl(tap->descriptor, PERF_EVENT_IOC_DISABLE, 0);
        vector_each (feeder, &tap->feeders)
            ioctl(*feeder, PERF_EVENT_IOC_DISABLE, 0);
    }
    drain_rings(source);
    deliver_until(source, UINT64_MAX, events);
    vector_each (tap, &source->taps)
        add_untold_loss(source, tap, events);
}
