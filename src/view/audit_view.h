/* The findings of `cfi check` and `cfi verify`, as text or as JSON. */
#pragma once

#include "cfi/audit.h"
#include "view/json.h"

/* Accepted faults are only counted, and so are excused ones unless `with_excused`. */
void audit_view_check(struct terminal *terminal, const struct audit *audit, bool with_excused);

/* The same after a table of what ran. With `is_inferred`, it is inference that was on trial. */
void audit_view_verify(struct terminal *terminal, const struct audit *audit, bool is_inferred);

/* Writes the members "summary" and "functions". */
void audit_view_json(struct json_stream *stream, const struct audit *audit, bool with_steps);
