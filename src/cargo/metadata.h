/* What Cargo says of a project. Asking builds nothing, fetches nothing and writes nothing. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* The output of `cargo metadata` for the workspace that `manifest`, an absolute path, is part of.
 */
struct error *cargo_metadata(const char *manifest, json_t **metadata);
