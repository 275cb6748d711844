/* Help, written from the descriptions of the commands. */
#pragma once

#include "cli/command.h"

/* Lists all commands, or with a `family` such as "cfi" those whose first word it is. */
void help_write_overview(struct terminal *out, const char *family);

void help_write_command(struct terminal *out, const struct command *command);
