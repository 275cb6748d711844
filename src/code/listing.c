#include "code/listing.h"

#include "base/text.h"

const struct listing_part *listing_part_at(const struct listing *listing, link_addr address)
{
    vector_each (part, &listing->parts)
        if (address - part->start < part->code.size)
            return part;
    return NULL;
}

const struct listing_line *listing_line_at(const struct listing *listing, link_addr address)
{
    const struct listing_part *wanted = listing_part_at(listing, address);
    if (!wanted)
        return NULL;

    if (listing->parts.count == 1) {
        size_t after = vector_lower_bound(&listing->lines, address, address + 1);
        return after ? &listing->lines.items[after - 1] : NULL;
    }

    /* Lines are in the order of (part, address). */
    size_t low = 0, high = listing->lines.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct listing_line *line = &listing->lines.items[middle];
        if (address - line->address < line->bytes.size)
            return line;
        const struct listing_part *part = listing_part_at(listing, line->address);
        if (part == wanted ? line->address < address : part < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const char *listing_source_text(const struct listing *listing, const struct place *place)
{
    if (!place || !place->file)
        return NULL;
    vector_each (source, &listing->sources) {
        if (!string_equals(source->path, place->file))
            continue;
        VECTOR(struct source_line) lines = {source->lines, source->line_count};
        const struct source_line *line = vector_search(&lines, number, place->line);
        return line ? line->text : NULL;
    }
    return NULL;
}

void listing_deinit(struct listing *listing)
{
    vector_deinit(&listing->aliases);
    vector_deinit(&listing->parts);
    vector_deinit(&listing->lines);
    vector_deinit(&listing->cases);
    vector_deinit(&listing->sources);
    arena_deinit(&listing->arena);
    *listing = (struct listing){0};
}
