#include "view/listing_queue.h"

#include "base/channel.h"
#include "view/listing_cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* In lines. A batch is worth waking a thread for. The queue evens out the largest functions. */
enum { BATCH_LOAD = 2048, QUEUE_LOAD = 128 * BATCH_LOAD };

struct batch {
    VECTOR(struct listing_subject) subjects;
    VECTOR(struct listing *) finished; /* No later batch shows these. */
    size_t load;
};

struct listing_queue {
    struct channel *channel;
    pthread_t thread;
    atomic_bool abandoned;

    /* The caller's. */
    struct batch *batch;
    struct listing *listing;

    /* The thread's. */
    struct terminal *terminal;
    struct listing_options options;
    struct json_stream stream; /* Without a terminal, text is written. */
    bool has_written;
};

static void show(struct listing_queue *queue, const struct listing_subject *subject)
{
    if (queue->stream.terminal) {
        json_stream_element(&queue->stream, listing_view_json(subject, &queue->options));
        return;
    }
    if (queue->has_written)
        terminal_newline(queue->terminal);
    queue->has_written = true;
    listing_view_text(queue->terminal, subject, &queue->options);
}

static void batch_destroy(struct batch *batch)
{
    vector_each (subject, &batch->subjects)
        free((bool *)subject->focus);
    vector_each (listing, &batch->finished) {
        listing_deinit(*listing);
        free(*listing);
    }
    vector_deinit(&batch->subjects);
    vector_deinit(&batch->finished);
    free(batch);
}

static void *show_batches(void *context)
{
    struct listing_queue *queue = context;
    for (void *item; channel_receive(queue->channel, CHANNEL_FOREVER, &item);) {
        struct batch *batch = item;
        vector_each (subject, &batch->subjects)
            if (!terminal_is_gone(queue->terminal))
                show(queue, subject);
        queue->abandoned = terminal_is_gone(queue->terminal);
        batch_destroy(batch);
    }
    return NULL;
}

static void destroy(struct listing_queue *queue)
{
    channel_destroy(queue->channel);
    listing_cache_destroy(queue->options.cache);
    batch_destroy(queue->batch);
    free(queue);
}

struct error *listing_queue_start(struct terminal *terminal, const struct listing_options *options,
                                  bool as_json, struct listing_queue **out)
{
    struct listing_queue *queue = memory_zeroed(1, sizeof *queue);
    queue->channel = channel_create(QUEUE_LOAD);
    queue->batch = memory_zeroed(1, sizeof *queue->batch);
    queue->terminal = terminal;
    queue->options = *options;
    queue->options.cache = listing_cache_create();
    if (as_json) {
        queue->stream = json_stream_begin(terminal);
        json_stream_array(&queue->stream, "functions");
    }
    int cause = pthread_create(&queue->thread, NULL, show_batches, queue);
    if (cause) {
        destroy(queue);
        return error_new("cannot start a thread: %s; raise the limit that ulimit -u shows",
                         strerror(cause));
    }
    *out = queue;
    return NULL;
}

static void send_batch(struct listing_queue *queue)
{
    channel_send(queue->channel, queue->batch, queue->batch->load);
    channel_flush(queue->channel);
    queue->batch = memory_zeroed(1, sizeof *queue->batch);
}

static void finish_listing(struct listing_queue *queue)
{
    if (queue->listing)
        vector_push(&queue->batch->finished, queue->listing);
}

struct listing *listing_queue_next_listing(struct listing_queue *queue)
{
    finish_listing(queue);
    queue->listing = memory_zeroed(1, sizeof *queue->listing);
    return queue->listing;
}

void listing_queue_add(struct listing_queue *queue, struct listing_subject subject)
{
    vector_push(&queue->batch->subjects, subject);
    queue->batch->load += subject.listing->lines.count;
    if (queue->batch->load >= BATCH_LOAD)
        send_batch(queue);
}

bool listing_queue_is_abandoned(struct listing_queue *queue)
{
    return queue->abandoned;
}

void listing_queue_finish(struct listing_queue *queue)
{
    finish_listing(queue);
    send_batch(queue);
    channel_close(queue->channel);
    pthread_join(queue->thread, NULL);
    if (queue->stream.terminal)
        json_stream_end(&queue->stream);
    destroy(queue);
}
