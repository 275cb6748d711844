#include "process/maps.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void read_line(struct code_maps *maps, char *line)
{
    const char *fields[5];
    array_each (field, fields)
        *field = strsep(&line, " ");
    const char *path = line ? line + strspn(line, " ") : "";
    if (path[0] != '/' || !strchr(fields[1], 'x') || !strchr(fields[1], 'p'))
        return;
    char *dash;
    struct code_map map = {.start = {strtoull(fields[0], &dash, 16)}};
    map.end.value = strtoull(dash + 1, NULL, 16);
    map.offset = strtoull(fields[2], NULL, 16);
    map.inode = strtoull(fields[4], NULL, 10);
    map.path = arena_copy(&maps->arena, path, strcspn(path, "\n"));
    vector_push(&maps->all, map);
}

void code_maps_read(struct code_maps *maps, pid_t id)
{
    char program[PATH_MAX];
    ssize_t length =
        readlink(arena_format(&maps->arena, "/proc/%d/exe", id), program, sizeof program);
    if (length > 0)
        maps->program = arena_copy(&maps->arena, program, length);

    FILE *file = fopen(arena_format(&maps->arena, "/proc/%d/maps", id), "re");
    if (!file)
        return;
    CLEANUP(freep) char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        read_line(maps, line);
    (void)fclose(file);
}

void code_maps_deinit(struct code_maps *maps)
{
    vector_deinit(&maps->all);
    arena_deinit(&maps->arena);
}
