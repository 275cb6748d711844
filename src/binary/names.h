/*
 * From symbols to the names that people read: demangled, and with no Rust hash, symbol version or
 * clone suffix. C++, both manglings of Rust, D and Go are understood; anything else stays as it is.
 *
 * So does a symbol of more than 8 KB, or one whose name would exceed 64 KB. Any thread may call.
 */
#pragma once

#include "base/text.h"

/* Appends the symbol's name: `app::scale(long const*, int)` for `_ZN3appL5scaleEPKli.isra.0`. */
void name_of_symbol(const char *symbol, struct text *out);

/* The length of the symbol without its version and clone suffixes: 1 for `f.part.0.cold`. */
size_t name_stem_length(const char *symbol);

/*
 * If the symbol marks code that was split off a function and is entered by jumps, the length of
 * that function's symbol: 8 for `f.part.0.cold`. Otherwise 0.
 */
size_t name_owner_length(const char *symbol);

/* Whether the symbol is mangled in Rust's legacy scheme, which leaves out generic arguments. */
bool name_is_legacy_rust(const char *symbol);

/* Whether the symbol begins as those of C++, Rust or D do. */
bool name_is_mangled(const char *symbol);

/* The length of the symbol without its version: 6 for `memcpy@@GLIBC_2.14`. `@plt` is none. */
size_t name_unversioned_length(const char *symbol);
