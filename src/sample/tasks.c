#include "sample/tasks.h"

#include <stdlib.h>

struct process *tasks_process(struct tasks *tasks, uint32_t process_id)
{
    union map_value *known = map_slot(&tasks->processes, process_id);
    if (!known->pointer) {
        struct process *process = memory_get(sizeof *process);
        const char *name = map_get(&tasks->last_names, process_id).pointer;
        *process = (struct process){.name = name ?: "[unknown]"};
        known->pointer = process;
    }
    return known->pointer;
}

static void name_thread(struct process *process, uint32_t thread_id, const char *name)
{
    map_slot(&process->thread_names, thread_id)->pointer = (void *)name;
}

const char *tasks_thread_name(struct process *process, uint32_t thread_id)
{
    const char *name = map_get(&process->thread_names, thread_id).pointer;
    if (!name)
        name_thread(process, thread_id, name = process->name);
    return name;
}

static void destroy_process(struct process *process)
{
    vector_deinit(&process->space);
    map_deinit(&process->thread_names);
    free(process);
}

static void forget_process(struct tasks *tasks, uint32_t process_id)
{
    struct process *process = map_get(&tasks->processes, process_id).pointer;
    if (process) {
        destroy_process(process);
        map_remove(&tasks->processes, process_id);
    }
}

static void apply_mapping(struct tasks *tasks, const struct event *event)
{
    const struct mapping_event *mapped = &event->mapping;
    address_space_map(&tasks_process(tasks, event->process_id)->space,
                      (struct mapping){.start = mapped->start,
                                       .end = {mapped->start.value + mapped->size},
                                       .offset = mapped->offset,
                                       .file = mapped->file});
}

static void apply_fork(struct tasks *tasks, const struct event *event)
{
    struct process *parent = tasks_process(tasks, event->parent.process_id), *process = parent;
    const char *name = tasks_thread_name(parent, event->parent.thread_id);
    if (event->process_id != event->parent.process_id) {
        forget_process(tasks, event->process_id); /* Its exit may have been lost. */
        process = tasks_process(tasks, event->process_id);
        process->name = name;
        process->space = address_space_copy(&parent->space);
    }
    name_thread(process, event->thread_id, name);
}

static void apply_name(struct tasks *tasks, const struct event *event)
{
    struct process *process = tasks_process(tasks, event->process_id);
    const char *name = interner_string(&tasks->names, event->name);
    name_thread(process, event->thread_id, name);
    if (event->thread_id == event->process_id)
        process->name = name;
}

/* A process outlives its main thread if that ends first. */
static void apply_exit(struct tasks *tasks, const struct event *event)
{
    struct process *process = tasks_process(tasks, event->process_id);
    map_remove(&process->thread_names, event->thread_id);
    if (process->thread_names.count)
        return;
    map_slot(&tasks->last_names, event->process_id)->pointer = (void *)process->name;
    forget_process(tasks, event->process_id);
}

void tasks_apply(struct tasks *tasks, const struct event *event)
{
    switch (event->kind) {
    case EVENT_MAPPING:
        apply_mapping(tasks, event);
        break;
    case EVENT_FORK:
        apply_fork(tasks, event);
        break;
    case EVENT_EXEC:
        forget_process(tasks, event->process_id);
        apply_name(tasks, event);
        break;
    case EVENT_NAME:
        apply_name(tasks, event);
        break;
    case EVENT_EXIT:
        apply_exit(tasks, event);
        break;
    case EVENT_SAMPLE:
    case EVENT_LOSS:
        break;
    }
}

void tasks_deinit(struct tasks *tasks)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&tasks->processes, entry));)
        destroy_process(entry->value.pointer);
    map_deinit(&tasks->processes);
    map_deinit(&tasks->last_names);
    interner_deinit(&tasks->names);
}
