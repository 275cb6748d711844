/* Sorts through libc, which calls back. */
#include <stdio.h>
#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    static int values[200];
    for (int i = 0; i < 200; i++)
        values[i] = i * 7919 % 211;
    qsort(values, 200, sizeof *values, compare);
    printf("%d\n", values[100]);
    return 0;
}
