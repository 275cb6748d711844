/* `cfi show`: the declared and the inferred row of each instruction, in plain words. */
#pragma once

#include "cfi/sheet.h"
#include "cfi/spot.h"
#include "unwind/infer.h"

/* Fills an empty sheet. `inference` is of the setting's module. */
void show_function(struct sheet *sheet, struct inference *inference, const struct setting *setting);
