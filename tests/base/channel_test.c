#include "support/test.h"

#include "base/channel.h"
#include "base/clock.h"

#include <pthread.h>

enum { ITEM_COUNT = 20000, CAPACITY = 100 };

static int *boxed(int number)
{
    int *box = memory_get(sizeof *box);
    *box = number;
    return box;
}

/* It never flushes, and some items are larger than the channel. */
static void *send_all(void *channel)
{
    struct dice dice = {1};
    for (int i = 0; i < ITEM_COUNT; i++)
        channel_send(channel, boxed(i), dice_below(&dice, CAPACITY + CAPACITY / 4));
    channel_close(channel);
    return NULL;
}

TEST(items_arrive_in_order_through_a_narrow_channel)
{
    struct channel *channel = channel_create(CAPACITY);
    pthread_t sender;
    assert_int_equal(pthread_create(&sender, NULL, send_all, channel), 0);
    int count = 0;
    for (void *item; channel_receive(channel, CHANNEL_FOREVER, &item); free(item))
        assert_int_equal(*(int *)item, count++);
    assert_int_equal(count, ITEM_COUNT);
    pthread_join(sender, NULL);
    channel_destroy(channel);
}

TEST(a_deadline_gives_no_item_and_room_follows_the_load)
{
    struct channel *channel = channel_create(CAPACITY);
    void *item;
    assert_true(channel_receive(channel, clock_now(CLOCK_MONOTONIC) + MILLISECOND, &item));
    assert_null(item);
    channel_send(channel, boxed(1), 30);
    channel_send(channel, boxed(2), 50);
    assert_int_equal(channel_room(channel), CAPACITY - 80);
    assert_true(channel_receive(channel, 0, &item));
    free(item);
    assert_int_equal(channel_room(channel), CAPACITY - 50);
    channel_destroy(channel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_arrive_in_order_through_a_narrow_channel),
        cmocka_unit_test(a_deadline_gives_no_item_and_room_follows_the_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
