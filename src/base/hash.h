/*
 * A fast hash that is not cryptographic. Profiles store it to recognise source files and modules,
 * so its values are part of the file format and must not change.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A bijection that spreads every input bit over the result: the finaliser of SplitMix64. */
static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t hash = hash_mix(size + 1), word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_mix(hash ^ word);
    }
    word = 0;
    if (size)
        memcpy(&word, at, size);
    return hash_mix(hash ^ word);
}
