/* The result of `cfi show`. Text gives a rule only where it changes; JSON gives every row whole. */
#pragma once

#include "cfi/sheet.h"
#include "view/json.h"

void sheet_view_text(struct terminal *terminal, const struct sheet *sheet);

/* One element of "functions". */
json_t *sheet_view_json(const struct sheet *sheet);
