// Writes man pages from the commands' own descriptions.
#pragma once

#include "cli/command.h"

// With NULL, the page of tokay itself. A command's page covers its subcommands.
void tk_put_manual(struct tk_buffer *out, const struct tk_command *command);
