/* Puts generated functions into a profile, with their listings where the code is known. */
#pragma once

#include "code/sources.h"
#include "profile/profile.h"
#include "sample/jit_table.h"

struct jit_names;

struct jit_names *jit_names_create(struct profile *profile, struct profile_sink sink,
                                   bool with_sources);
void jit_names_destroy(struct jit_names *names);

/* The location of an address within a function. Fails only if the sink does. */
struct error *jit_names_locate(struct jit_names *names, const struct jit_function *function,
                               link_addr address, uint32_t *location);
