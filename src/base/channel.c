#include "base/channel.h"

#include "base/clock.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

struct parcel {
    struct parcel *next;
    void *item;
    size_t size;
};

struct channel {
    pthread_mutex_t lock;
    pthread_cond_t filled, emptied;
    struct parcel *oldest, **end;
    size_t load, capacity;
    bool closed;
};

struct channel *channel_create(size_t capacity)
{
    struct channel *channel = memory_get(sizeof *channel);
    *channel = (struct channel){.end = &channel->oldest, .capacity = capacity};
    pthread_mutex_init(&channel->lock, NULL);
    pthread_cond_init(&channel->filled, NULL);
    pthread_cond_init(&channel->emptied, NULL);
    return channel;
}

static void *take_oldest(struct channel *channel)
{
    CLEANUP(freep) struct parcel *parcel = channel->oldest;
    channel->oldest = parcel->next;
    if (!channel->oldest)
        channel->end = &channel->oldest;
    channel->load -= parcel->size;
    return parcel->item;
}

void channel_destroy(struct channel *channel)
{
    while (channel->oldest)
        free(take_oldest(channel));
    pthread_mutex_destroy(&channel->lock);
    pthread_cond_destroy(&channel->filled);
    pthread_cond_destroy(&channel->emptied);
    free(channel);
}

void channel_send(struct channel *channel, void *item, size_t size)
{
    struct parcel *parcel = memory_get(sizeof *parcel);
    *parcel = (struct parcel){.item = item, .size = size};

    pthread_mutex_lock(&channel->lock);
    while (channel->oldest && channel->load + size > channel->capacity) {
        pthread_cond_signal(&channel->filled);
        pthread_cond_wait(&channel->emptied, &channel->lock);
    }
    *channel->end = parcel;
    channel->end = &parcel->next;
    channel->load += size;
    pthread_mutex_unlock(&channel->lock);
}

void channel_flush(struct channel *channel)
{
    pthread_mutex_lock(&channel->lock);
    bool holds_items = channel->oldest;
    pthread_mutex_unlock(&channel->lock);
    if (holds_items)
        pthread_cond_signal(&channel->filled);
}

size_t channel_room(struct channel *channel)
{
    pthread_mutex_lock(&channel->lock);
    size_t room = channel->load < channel->capacity ? channel->capacity - channel->load : 0;
    pthread_mutex_unlock(&channel->lock);
    return room;
}

void channel_close(struct channel *channel)
{
    pthread_mutex_lock(&channel->lock);
    channel->closed = true;
    pthread_cond_signal(&channel->filled);
    pthread_mutex_unlock(&channel->lock);
}

bool channel_receive(struct channel *channel, uint64_t deadline, void **item)
{
    struct timespec until = {.tv_sec = deadline / SECOND, .tv_nsec = deadline % SECOND};
    pthread_mutex_lock(&channel->lock);
    while (!channel->oldest && !channel->closed &&
           pthread_cond_clockwait(&channel->filled, &channel->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    *item = channel->oldest ? take_oldest(channel) : NULL;
    bool open = *item || !channel->closed;
    pthread_cond_signal(&channel->emptied);
    pthread_mutex_unlock(&channel->lock);
    return open;
}
