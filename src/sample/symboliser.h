/*
 * The symboliser is the pipeline's second stage. It gives a trace its functions and source places,
 * and charges it to the profile. A function's code is saved when the function is first seen, so the
 * profile never needs the files again. This may take long, as debug information may be large or
 * far away.
 */
#pragma once

#include "sample/trace.h"

struct symboliser;

/* The profile must have the metrics that the traces name. */
struct symboliser *symboliser_create(struct profile *profile, struct profile_sink sink,
                                     bool with_sources);
void symboliser_destroy(struct symboliser *symboliser);

/* Fails only if the sink does. Code that cannot be named goes to a stand-in function. */
struct error *symboliser_add(struct symboliser *symboliser, const struct trace *trace);
