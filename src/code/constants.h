/* Constant data as a person would write it. Private to this folder. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

/* Appends the quoted start of `bytes` if they look like text. */
bool constant_as_string(struct bytes bytes, struct text *out);

/* The same where the length is known, and so no NUL need follow. */
bool constant_as_counted_string(struct bytes bytes, struct text *out);

/* The length of the text that `bytes` start with, if a NUL ends it. Otherwise 0. */
size_t constant_string_length(struct bytes bytes);

/* Appends `format "x = {}\n"`, if `bytes` start with what Rust's format_args! makes of that. */
bool constant_as_rust_format(struct bytes bytes, struct text *out);

/* Appends `bytes` as floating-point numbers of `float_size` bytes, or as integers if that is 0. */
void constant_as_numbers(struct bytes bytes, unsigned float_size, struct text *out);
