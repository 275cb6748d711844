#include "sample/census.h"

#include "process/proc.h"

struct event *census_mapping(pid_t process, pid_t thread, uint64_t time,
                             const struct memory_map *map)
{
    return event_copy(&(struct event){
        .kind = EVENT_MAPPING,
        .time = time,
        .process_id = process,
        .thread_id = thread,
        .mapping = {.start = map->start,
                    .size = map->end.value - map->start.value,
                    .offset = map->offset,
                    .path = *map->path ? map->path : "//anon",
                    .inode = map->inode},
    });
}

static void add_name(pid_t process, pid_t thread, uint64_t time, event_vector *events)
{
    CLEANUP(text_deinit) struct text name = {0};
    if (!proc_read(thread, "comm", &name) || !name.length)
        return;
    text_truncate(&name, name.length - 1);
    vector_push(events, event_copy(&(struct event){.kind = EVENT_NAME,
                                                   .time = time,
                                                   .process_id = process,
                                                   .thread_id = thread,
                                                   .name = text_string(&name)}));
}

static bool add_code(pid_t process, pid_t thread, uint64_t time, event_vector *events)
{
    CLEANUP(memory_maps_deinit) struct memory_maps maps = {0};
    memory_maps_read(&maps, thread);
    vector_each (map, &maps.all)
        if (map->is_code)
            vector_push(events, census_mapping(process, thread, time, map));
    return maps.all.count;
}

bool census_take(pid_t process, uint64_t time, event_vector *events)
{
    CLEANUP(vector_deinit) id_vector threads = {0};
    proc_list_threads(process, &threads);
    vector_each (thread, &threads)
        add_name(process, *thread, time, events);
    /* A first thread that has ended before the others has no memory. */
    vector_each (thread, &threads)
        if (add_code(process, *thread, time, events))
            return true;
    return false;
}
