/*
 * A channel carries items from one thread to another, in order, and holds a bounded number of
 * bytes. An item is one block from malloc, which belongs to whoever has it.
 *
 * Sending does not wake the receiver; flushing does. So a batch of items costs one wake-up.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct channel;

struct channel *channel_create(size_t capacity);
void channel_destroy(struct channel *channel);

/* Waits until there is room for `size` bytes, or the channel is empty. */
void channel_send(struct channel *channel, void *item, size_t size);
void channel_flush(struct channel *channel);

/* The bytes that can be sent without waiting. */
size_t channel_room(struct channel *channel);

/* Tells the receiver that nothing more will be sent. */
void channel_close(struct channel *channel);

#define CHANNEL_FOREVER UINT64_MAX

/*
 * Takes the oldest item, or NULL if there is none by `deadline` on CLOCK_MONOTONIC. Returns false
 * once the channel is closed and empty.
 */
bool channel_receive(struct channel *channel, uint64_t deadline, void **item);
