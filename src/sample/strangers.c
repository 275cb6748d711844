#include "sample/strangers.h"

#include "sample/census.h"

#include <stdlib.h>

enum acquaintance { STRANGE, KNOWN, ENDED };

static void meet(struct strangers *strangers, uint32_t process, const struct event *event,
                 event_vector *introduced)
{
    union map_value *known = map_slot(&strangers->processes, process);
    /* A process that has ended still runs in the kernel for a while. Later its id is reused. */
    bool may_be_ending = event->kind == EVENT_SAMPLE && event->sample.kernel_stack.size;
    if (known->id == KNOWN || (known->id == ENDED && may_be_ending))
        return;
    known->id = KNOWN;
    census_take(process, event->time, introduced);
}

static void follow(struct strangers *strangers, const struct event *event, event_vector *introduced)
{
    if (event->kind == EVENT_SAMPLE)
        meet(strangers, event->process_id, event, introduced);
    if (event->kind == EVENT_FORK)
        meet(strangers, event->parent.process_id, event, introduced);
    if (event->kind == EVENT_FORK || event->kind == EVENT_EXEC)
        map_slot(&strangers->processes, event->process_id)->id = KNOWN;
    if (event->kind == EVENT_EXIT && event->thread_id == event->process_id)
        map_slot(&strangers->processes, event->process_id)->id = ENDED;
}

void strangers_introduce(struct strangers *strangers, event_vector *events)
{
    event_vector introduced = {0};
    vector_each (event, events) {
        /* The id 0 is the idle task's, and that of any process outside our pid namespace. */
        if ((*event)->kind != EVENT_LOSS && !(*event)->process_id) {
            free(*event);
            continue;
        }
        follow(strangers, *event, &introduced);
        vector_push(&introduced, *event);
    }
    vector_deinit(events);
    *events = introduced;
}

void strangers_deinit(struct strangers *strangers)
{
    map_deinit(&strangers->processes);
}
