#include "view/listing_gutter.h"

static const char unicode_cells[][sizeof "│"] = {
    [SIDE_UP | SIDE_DOWN] = "│",
    [SIDE_DOWN | SIDE_RIGHT] = "┌",
    [SIDE_UP | SIDE_RIGHT] = "└",
    [SIDE_UP | SIDE_DOWN | SIDE_RIGHT] = "├",
    [SIDE_LEFT] = "─",
    [SIDE_LEFT | SIDE_UP | SIDE_DOWN] = "│",
    [SIDE_LEFT | SIDE_DOWN | SIDE_RIGHT] = "┬",
    [SIDE_LEFT | SIDE_UP | SIDE_RIGHT] = "┴",
    [SIDE_LEFT | SIDE_UP | SIDE_DOWN | SIDE_RIGHT] = "┼",
};

static void add_cell(bool unicode, unsigned sides, struct text *out)
{
    if (sides && unicode)
        text_add_bytes(out, unicode_cells[sides], strlen("│"));
    else
        text_add_char(out, sides & SIDE_RIGHT ? '+' : sides & SIDE_UP ? '|' : sides ? '-' : ' ');
}

size_t listing_gutter_draw(const struct listing_layout *layout, size_t index, bool above,
                           bool unicode, struct text *cells)
{
    text_clear(cells);
    size_t lanes = index < layout->line_count ? layout->lane_count : 0, width = lanes;
    unsigned from_left = 0;
    for (size_t lane = lanes; lane-- > 0;) {
        unsigned sides = layout->lines[index].sides[lane];
        if (above)
            sides = sides & SIDE_UP ? SIDE_UP | SIDE_DOWN : 0;
        add_cell(unicode, sides | from_left, cells);
        from_left |= sides & SIDE_RIGHT ? SIDE_LEFT : 0;
    }
    if (from_left && layout->lines[index].arrow_head)
        text_add_char(cells, '>');
    else if (from_left)
        add_cell(unicode, SIDE_LEFT, cells);
    width += from_left != 0;
    for (; width && cells->chars[cells->length - 1] == ' '; width--)
        cells->length--;
    return width;
}
