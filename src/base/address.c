#include "base/address.h"

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const link_addr *)a, *(const link_addr *)b);
}

void addresses_sort_unique(address_vector *addresses)
{
    vector_sort(addresses, compare_addresses);
    size_t kept = 0;
    vector_each (address, addresses)
        if (kept == 0 || addresses->items[kept - 1] != *address)
            addresses->items[kept++] = *address;
    addresses->count = kept;
}

size_t addresses_below(const address_vector *addresses, link_addr address)
{
    size_t low = 0, high = addresses->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (addresses->items[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool addresses_contain(const address_vector *addresses, link_addr address)
{
    size_t at = addresses_below(addresses, address);
    return at < addresses->count && addresses->items[at] == address;
}
