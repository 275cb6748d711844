#include "base/spelling.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t spelling_distance(const char *a, const char *b, size_t limit)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    if (MAX(a_length, b_length) - MIN(a_length, b_length) > limit)
        return limit + 1;

    /* row[j] is the distance between the first i letters of a and the first j of b. */
    size_t columns = b_length + 1;
    CLEANUP(freep) size_t *rows = memory_zeroed(3 * columns, sizeof *rows);
    size_t *row = rows, *above = rows + columns, *two_above = rows + 2 * columns;
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *spare = two_above;
        two_above = above;
        above = row;
        row = spare;
        size_t least = row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > limit)
            return limit + 1;
    }
    return MIN(row[b_length], limit + 1);
}

void spelling_consider(struct spelling_guess *guess, const char *candidate)
{
    size_t limit = MIN((strlen(guess->typed) + 1) / 3, 3); /* About one slip in three letters. */
    size_t distance = spelling_distance(guess->typed, candidate, limit);
    if (distance <= limit && (!guess->best || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}
