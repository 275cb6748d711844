#include "view/listing_origin.h"

#include "code/name_path.h"
#include "view/display.h"

#include <inttypes.h>
#include <sys/param.h>

/* In instructions. */
enum { BRIEF_STAY = 2, RECENT = 24 };

/* What is worked out once for each place. */
struct origin {
    struct origin_row row;
    struct origin *own;   /* The innermost of the chain that deserves a row, or NULL. */
    struct origin *outer; /* The `own` of its caller. */
    struct origin *entry; /* If it is not `own`: the function that `own` calls to get here. */
    const char *host_file;
    size_t shown_at; /* 1 + the number of instructions before its last row, or 0. */
};

static bool is_library_file(const char *path)
{
    return string_starts_with(path, "/usr/include/") || string_starts_with(path, "/usr/lib/") ||
           string_starts_with(path, "/rustc/") || strstr(path, "/include/c++/") ||
           strstr(path, "/lib/rustlib/");
}

/* `push_back`, `{closure}`, `{lambda}`; but `less::operator()`, which says little alone. */
static const char *short_name(const char *name, struct arena *arena)
{
    CLEANUP(name_path_deinit) struct name_path path = {0};
    name_path_parse(&path, name, READING_TYPE);
    if (!path.components.count)
        return name;
    size_t first = path.components.count - 1;
    if (first && phrase_equals(path.components.items[first].identifier, "operator()") &&
        !string_starts_with(path.components.items[first - 1].identifier.start, "{unnamed"))
        first--;
    CLEANUP(text_deinit) struct text plain = {0};
    name_path_add_plain(&path, first, &plain);
    if (*text_string(&plain) != '{')
        return arena_string(arena, plain.chars);
    const char *kind = plain.chars + strspn(plain.chars, "{");
    return arena_format(arena, "{%.*s}", (int)strcspn(kind, "(#}"), kind);
}

static struct origin *create_origin(struct origins *origins, const struct place *place,
                                    struct origin *caller)
{
    const char *text = listing_source_text(origins->listing, place);
    struct origin *origin = arena_new(&origins->arena, struct origin, .row.place = place);
    origin->row.text = text ? text + strspn(text, " \t") : "";
    origin->host_file = caller ? caller->host_file : place->file ?: "";
    if (caller) {
        origin->row.function = short_name(place->function ?: "?", &origins->arena);
        origin->outer = caller->own;
    }
    origin->row.depth = origin->outer ? origin->outer->row.depth + 1 : 0;

    bool readable =
        text && place->file &&
        (!is_library_file(place->file) || string_equals(place->file, origin->host_file));
    if (place->line && (caller ? readable : place->file != NULL)) {
        origin->own = origin;
    } else if (caller) {
        origin->own = caller->own;
        origin->entry = caller->entry ?: origin;
    }
    return origin;
}

static struct origin *origin_of(struct origins *origins, const struct place *place)
{
    CLEANUP(vector_deinit) VECTOR(const struct place *) unknown = {0};
    struct origin *origin = NULL;
    for (; place && !(origin = map_get(&origins->by_place, (uintptr_t)place).pointer);
         place = place->caller)
        vector_push(&unknown, place);
    while (unknown.count) {
        place = vector_pop(&unknown);
        origin = create_origin(origins, place, origin);
        map_slot(&origins->by_place, (uintptr_t)place)->pointer = origin;
    }
    return origin;
}

static struct origin *own_of_line(struct origins *origins, size_t line)
{
    struct origin *origin = origin_of(origins, origins->listing->lines.items[line].place);
    return origin ? origin->own : NULL;
}

const struct place *origins_row_place(struct origins *origins, size_t line)
{
    const struct origin *own = own_of_line(origins, line);
    return own ? own->row.place : NULL;
}

static bool is_recent(const struct origins *origins, const struct origin *own)
{
    return own->shown_at && origins->instructions < own->shown_at + RECENT;
}

static bool stays_briefly(struct origins *origins, const struct origin *own, size_t line)
{
    /* Without the text, a row would tell no more than a tag. */
    if (!origins->current || (*own->row.text && !is_recent(origins, own)))
        return false;
    for (size_t next = line + 1; next <= line + BRIEF_STAY; next++)
        if (next >= origins->listing->lines.count || own_of_line(origins, next) != own)
            return true;
    return false;
}

/* Appends a piece to the tag, if all of it fits. */
static bool extend_tag(struct text *tag, size_t room, const char *joint, const char *piece)
{
    size_t before = tag->length;
    text_add(tag, joint);
    text_add(tag, piece);
    if (display_width_of_bytes(tag->chars, tag->length) > room)
        tag->length = before;
    return tag->length > before;
}

static bool tag_line(const struct origins *origins, const struct origin *own, size_t room,
                     struct text *tag)
{
    const struct place *place = own->row.place;
    bool same_file = string_equals(place->file, origins->current->row.place->file);
    CLEANUP(freep)
    char *piece = same_file ? string_format("line %" PRIu64, place->line)
                            : string_format("%s:%" PRIu64, file_name_of(place->file), place->line);
    return extend_tag(tag, room, "", piece);
}

/* The function that the programmer called matters most, then the one that holds the instruction. */
static void tag_inlined(const struct origins *origins, const struct origin *origin,
                        struct tag_room room, struct text *tag)
{
    enum { FEWEST_COLUMNS = 10 };
    const char *joint = origins->unicode ? " › " : " > ", *mark = origins->unicode ? "↳ " : "> ";
    const char *entry = origin->entry->row.function;
    if (extend_tag(tag, room.usual, tag->length ? joint : mark, entry)) {
        if (!string_equals(entry, origin->row.function))
            extend_tag(tag, room.usual, joint, origin->row.function);
    } else if (!tag->length && room.most >= FEWEST_COLUMNS) {
        size_t columns = MAX(room.usual, FEWEST_COLUMNS) - display_add(tag, mark, strlen(mark));
        display_add_cut(tag, entry, strlen(entry), columns, origins->unicode ? "…" : "..");
    }
}

static bool lies_within(const struct origin *inner, const struct origin *outer)
{
    while (inner && inner->row.depth > outer->row.depth)
        inner = inner->outer;
    return inner == outer;
}

static bool same_copy(const struct place *a, const struct place *b)
{
    return a->caller == b->caller && string_equals(a->function ?: "", b->function ?: "");
}

/* The line itself, after those of its inlined calls that are not in force already. */
static struct origin_rows rows_for(struct origins *origins, struct origin *own)
{
    struct origin *chain[MOST_ORIGIN_ROWS] = {own};
    size_t count = 1;
    for (struct origin *call = own->outer; call && !lies_within(origins->current, call);
         call = call->outer) {
        if (origins->current && is_recent(origins, own) && is_recent(origins, call))
            break;
        if (call->outer && is_library_file(call->row.place->file))
            continue;
        /* Of too long a chain, the middle goes. */
        count = MIN(count + 1, MOST_ORIGIN_ROWS);
        chain[count - 1] = call;
    }
    struct origin_rows rows = {0};
    while (count) {
        struct origin *origin = chain[--count];
        origin->row.repeated = is_recent(origins, origin);
        origin->row.continues =
            origins->current && same_copy(origins->current->row.place, origin->row.place);
        origin->shown_at = origins->instructions;
        rows.items[rows.count++] = origin->row;
        origins->current = origin;
    }
    return rows;
}

struct origin_rows origins_step(struct origins *origins, size_t line, struct tag_room room,
                                struct text *tag)
{
    origins->instructions++;
    struct origin *origin = origin_of(origins, origins->listing->lines.items[line].place);
    struct origin *own = origin ? origin->own : NULL;
    struct origin_rows rows = {0};
    if (!own && origins->current)
        extend_tag(tag, room.most, "", "no line");
    else if (own != origins->current &&
             !(stays_briefly(origins, own, line) && tag_line(origins, own, room.most, tag)))
        rows = rows_for(origins, own);
    if (origin && origin->entry)
        tag_inlined(origins, origin, room, tag);
    return rows;
}

void origins_restart(struct origins *origins)
{
    origins->current = NULL;
    origins->instructions += RECENT;
}

void origins_deinit(struct origins *origins)
{
    map_deinit(&origins->by_place);
    arena_deinit(&origins->arena);
}
