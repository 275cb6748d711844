/*
 * Shows listings, in order, on a thread of its own while the caller makes the next ones. A listing
 * owns all its data, so the two share nothing. The terminal is the queue's from start to finish.
 */
#pragma once

#include "view/listing_view.h"

struct listing_queue;

struct error *listing_queue_start(struct terminal *terminal, const struct listing_options *options,
                                  bool as_json, struct listing_queue **out);

/* An empty listing for the caller to fill. The one before is no longer the caller's to touch. */
struct listing *listing_queue_next_listing(struct listing_queue *queue);

/* Takes over the focus of a subject in the latest listing. Its strings must outlive the queue. */
void listing_queue_add(struct listing_queue *queue, struct listing_subject subject);

/* Whether nobody reads the output any more. */
bool listing_queue_is_abandoned(struct listing_queue *queue);

/* Waits until all is written, and frees the queue. */
void listing_queue_finish(struct listing_queue *queue);
