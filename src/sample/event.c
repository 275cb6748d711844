#include "sample/event.h"

#include "base/memory.h"

#include <string.h>

size_t event_size(const struct event *event)
{
    switch (event->kind) {
    case EVENT_SAMPLE:
        return sizeof *event + event->sample.stack.size + event->sample.kernel_stack.size +
               event->sample.user_chain.size;
    case EVENT_MAPPING:
        return sizeof *event + event->mapping.build_id.size + strlen(event->mapping.path) + 1;
    case EVENT_EXEC:
    case EVENT_NAME:
        return sizeof *event + strlen(event->name) + 1;
    default:
        return sizeof *event;
    }
}

static const void *append(char **end, const void *bytes, size_t size)
{
    char *start = *end;
    if (size)
        *end = mempcpy(start, bytes, size);
    return start;
}

struct event *event_copy(const struct event *event)
{
    struct event *copy = memory_get(event_size(event));
    *copy = *event;
    char *end = (char *)(copy + 1);
    if (event->kind == EVENT_SAMPLE) {
        const struct sample_event *sample = &event->sample;
        copy->sample.stack.data = append(&end, sample->stack.data, sample->stack.size);
        copy->sample.kernel_stack.data =
            append(&end, sample->kernel_stack.data, sample->kernel_stack.size);
        copy->sample.user_chain.data =
            append(&end, sample->user_chain.data, sample->user_chain.size);
    } else if (event->kind == EVENT_MAPPING) {
        const struct mapping_event *mapping = &event->mapping;
        copy->mapping.build_id.data = append(&end, mapping->build_id.data, mapping->build_id.size);
        copy->mapping.path = append(&end, mapping->path, strlen(mapping->path) + 1);
    } else if (event->kind == EVENT_EXEC || event->kind == EVENT_NAME) {
        copy->name = append(&end, event->name, strlen(event->name) + 1);
    }
    return copy;
}
