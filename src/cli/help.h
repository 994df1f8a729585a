// Writes --help from the commands' own descriptions.
#pragma once

#include "cli/command.h"

extern const struct tk_example tk_first_steps[TK_MOST_EXAMPLES];

// "tokay top [OPTION...] FILE"
void tk_put_usage(struct tk_buffer *out, const struct tk_command *command);

// `commands` ends with NULL.
void tk_put_overview(struct tk_buffer *out, const struct tk_command *const *commands);
void tk_put_help(struct tk_buffer *out, const struct tk_command *command);
