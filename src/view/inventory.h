/* The list of a file's functions. */
#pragma once

#include "code/inventory.h"
#include "view/terminal.h"

void inventory_view_text(struct terminal *terminal, const struct inventory *inventory);
void inventory_view_json(struct terminal *terminal, const struct inventory *inventory);
