/* A checkup as text and as JSON. */
#pragma once

#include "sample/checkup.h"
#include "view/terminal.h"

void checkup_view_text(struct terminal *terminal, const struct checkup *checkup);
void checkup_view_json(struct terminal *terminal, const struct checkup *checkup);
