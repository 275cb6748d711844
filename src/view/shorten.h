/*
 * Fitting a long function name into a column. The least telling part goes first, and only as much
 * goes as must:
 *
 *     std::vector<std::pair<int, long>>::push_back(std::pair<int, long> const&)
 *     std::vector<std::pair<…>>::push_back(std::pair<…> const&)    innermost brackets first
 *     std::vector<…>::push_back(…)
 *     …vector<…>::push_back(…)                                     then leading scopes
 *     push_b…                                                      the name itself last
 *
 * Rust's `<a::Type as b::Trait>::method` becomes `<Type as Trait>::method` before it loses more.
 */
#pragma once

#include "base/text.h"

/* Appends `name`, escaped as in display.h, in at most `columns`. Gives the columns taken. */
size_t shorten_name(struct text *out, const char *name, size_t columns, const char *ellipsis);
