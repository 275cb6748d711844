/* What `cfi add` did and did not do. */
#pragma once

#include "cfi/add.h"
#include "view/terminal.h"

/* A line for each function that needs attention, in the form that editors follow, and a summary. */
void addition_view_text(struct terminal *terminal, const struct addition *addition,
                        const char *path);
void addition_view_json(struct terminal *terminal, const struct addition *addition);

/* What the assembler said of a text that it rejected. */
void addition_view_messages(struct terminal *terminal, const struct addition *addition);
