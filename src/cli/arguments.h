// Splits a command's arguments into options and operands, by its tables.
#pragma once

#include "cli/command.h"

// --help, -v and -q.
extern const struct tk_option_group tk_common_options;

const struct argp_option *tk_group_options(const struct tk_option_group *group);

TK_INLINE bool tk_option_is_end(const struct argp_option *option)
{
	return !option->name && !option->doc;
}

typedef TK_ARRAY(const struct argp_option *) tk_option_list;

// All that the command takes, but for the hidden ones. Free the items.
tk_option_list tk_shown_options(const struct tk_command *command);

// The letter of the option's short form, or 0.
char tk_option_letter(const struct argp_option *option);

// Fills the options and operands of `call`, whose command is set. `argv[0]` is the command's name.
TK_MUST_USE struct tokay_error *tk_parse_arguments(struct tk_invocation *call, int argc,
						   char **argv);
TK_MUST_USE struct tokay_error *tk_check_operands(const struct tk_invocation *call);

void tk_invocation_release(struct tk_invocation *call);
#define tk_auto_invocation tk_invocation_release
