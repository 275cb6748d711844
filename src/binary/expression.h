/*
 * The DWARF expressions of call frame information, as libdw hands them over. Private to this
 * folder.
 */
#pragma once

#include "base/interner.h"
#include "binary/row.h"

#include <elfutils/libdw.h>

/*
 * Turns operations into a rule, in the linear form if they fit it. With `is_location` they compute
 * where the value is, not the value. What the rule needs is kept in `storage`.
 */
struct rule expression_to_rule(const Dwarf_Op *operations, size_t count, bool is_location,
                               struct interner *storage);

enum outcome expression_evaluate(const struct expression *expression, const struct machine *machine,
                                 uint64_t *value);

/* A general register, or BASE_CFA. */
enum outcome machine_register(const struct machine *machine, uint64_t reg, uint64_t *value);
