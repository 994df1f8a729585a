// Writes man pages, in roff.
#include "cli/manual.h"

#include "cli/arguments.h"
#include "cli/dispatch.h"
#include "cli/help.h"

static void put_escaped(struct tk_buffer *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (*at == '.' && (at == text || at[-1] == '\n'))
			tk_buffer_text(out, "\\&");
		const char *escape = *at == '\\'   ? "\\e"
				     : *at == '-'  ? "\\-"
				     : *at == '\'' ? "\\(aq"
				     : *at == '\n' ? "\n.br\n"
						   : NULL;
		if (escape)
			tk_buffer_text(out, escape);
		else
			tk_buffer_byte(out, *at);
	}
}

// `form` is roff, in which each % stands for the next of `texts`.
static void put_form(struct tk_buffer *out, const char *form, const char *const *texts)
{
	for (; *form; form++) {
		if (*form == '%')
			put_escaped(out, *texts++);
		else
			tk_buffer_byte(out, *form);
	}
}
#define PUT(out, form, ...) put_form(out, form, (const char *[]){__VA_ARGS__})

static void put_group(struct tk_buffer *out, const struct tk_option_group *group)
{
	if (group->title)
		PUT(out, ".SS\n%\n", group->title);
	for (const struct argp_option *at = tk_group_options(group); !tk_option_is_end(at); at++) {
		char letter[] = {'-', tk_option_letter(at), ',', ' ', 0};
		if (!at->name)
			PUT(out, ".SS\n%\n", at->doc);
		else if (!(at->flags & OPTION_HIDDEN))
			PUT(out, ".TP\n\\fB%\\-\\-%\\fR \\fI%\\fR\n%\n", letter[1] ? letter : "",
			    at->name, at->arg ? at->arg : "", at->doc);
	}
}

static void put_options(struct tk_buffer *out, const struct tk_command *command)
{
	put_group(out, &tk_common_options);
	for (int titled = 0; titled < 2; titled++)
		for (size_t i = 0; i < TK_MOST_GROUPS && command->groups[i]; i++)
			if (!!command->groups[i]->title == titled)
				put_group(out, command->groups[i]);
}

static void put_examples(struct tk_buffer *out, const struct tk_example *examples)
{
	for (size_t i = 0; i < TK_MOST_EXAMPLES && examples[i].line; i++)
		PUT(out, ".TP\n\\fB%\\fR\n%\n", examples[i].line, examples[i].meaning);
}

static void put_synopsis(struct tk_buffer *out, const struct tk_command *command)
{
	TK_AUTO(buffer) struct tk_buffer usage = {0};
	tk_put_usage(&usage, command);
	PUT(out, "\\fB%\\fR\n", tk_buffer_string(&usage));
}

static void put_description(struct tk_buffer *out, const struct tk_command *command)
{
	PUT(out, "%.\n", command->summary);
	if (command->description)
		PUT(out, ".PP\n%\n", command->description);
}

static void put_command(struct tk_buffer *out, const struct tk_command *command)
{
	PUT(out, ".SH NAME\ntokay\\-% \\- %\n.SH SYNOPSIS\n", command->name, command->summary);
	put_synopsis(out, command);
	tk_buffer_text(out, ".SH DESCRIPTION\n");
	put_description(out, command);
	if (!command->subcommands) {
		tk_buffer_text(out, ".SH OPTIONS\n");
		put_options(out, command);
	}
	for (const struct tk_command *const *at = command->subcommands; at && *at; at++) {
		PUT(out, ".SH\n%\n", (*at)->name);
		put_synopsis(out, *at);
		tk_buffer_text(out, ".PP\n");
		put_description(out, *at);
		put_options(out, *at);
	}
	tk_buffer_text(out, ".SH EXAMPLES\n");
	put_examples(out, command->examples);
	tk_buffer_text(out, ".SH SEE ALSO\n.BR tokay (1)\n");
}

static void put_overview(struct tk_buffer *out)
{
	tk_buffer_text(
		out,
		".SH NAME\ntokay \\- a timeline profiler for Linux\n"
		".SH SYNOPSIS\n\\fBtokay\\fR COMMAND [OPTION...] [OPERAND...]\n.SH COMMANDS\n");
	for (const struct tk_command *const *at = tk_commands; *at; at++)
		PUT(out, ".TP\n\\fBtokay\\-%\\fR(1)\n%\n", (*at)->name, (*at)->summary);
	tk_buffer_text(out, ".SH EXAMPLES\n");
	put_examples(out, tk_first_steps);
	PUT(out, ".SH EXIT STATUS\n%\n",
	    "0 when done, 1 on failure, and 2 for wrong usage. diff --fail-above gives 3 for a "
	    "regression, and record gives the status of its command.");
}

void tk_put_manual(struct tk_buffer *out, const struct tk_command *command)
{
	PUT(out, ".TH tokay%% 1 \"\" \"tokay " TOKAY_VERSION "\" \"tokay manual\"\n.nh\n.ad l\n",
	    command ? "-" : "", command ? command->name : "");
	if (command)
		put_command(out, command);
	else
		put_overview(out);
}
