/*
 * The start-up code that every link adds: _init, _fini, frame_dummy and their kin. It has no CFI,
 * and the program's author can do nothing about that.
 *
 * It is known by its place and not by its names, so also in a stripped file: it has neither a sized
 * symbol nor an FDE, and is run by the loader, or called from other such code.
 */
#pragma once

#include "code/module.h"

/* Fills `entries`, sorted, with the entry of each such function. */
void startup_find(struct module *module, address_vector *entries);

/* Why a function's faults are not its author's, or NULL. `entries` are those of its module. */
const char *startup_excuse(const address_vector *entries, const struct function *function);
