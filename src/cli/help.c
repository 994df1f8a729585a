// Writes --help from the commands' own descriptions.
#include "cli/help.h"

#include "cli/arguments.h"
#include "cli/terminal.h"

enum {
	USUAL_COLUMNS = 80,
	MOST_COLUMNS = 100,
	SUMMARY_COLUMN = 15,
	OPTION_HELP_COLUMN = 28,
};

// Writes `text` from the column `at`, wrapped to fit standard output, and ends the line. Further
// lines start at `indent`.
static void put_wrapped(struct tk_buffer *out, const char *text, size_t at, size_t indent)
{
	size_t width = tk_terminal_width(STDOUT_FILENO);
	width = width ? TK_MIN(width, (size_t)MOST_COLUMNS) : USUAL_COLUMNS;
	for (bool line_is_empty = true; *text;) {
		size_t spaces = strspn(text, " ");
		size_t length = spaces + strcspn(text + spaces, " \n");
		if (*text == '\n' || (!line_is_empty && at + length >= width)) {
			text += *text == '\n' ? 1 : spaces;
			tk_buffer_printf(out, "\n%*s", *text == '\n' ? 0 : (int)indent, "");
			at = indent;
			line_is_empty = true;
			continue;
		}
		tk_buffer_put(out, text, length);
		text += length;
		at += length;
		line_is_empty = false;
	}
	tk_buffer_byte(out, '\n');
}

static void put_heading(struct tk_buffer *out, const char *title)
{
	bool bold = tk_terminal_colour(STDOUT_FILENO);
	tk_buffer_printf(out, "\n%s%.*s:%s\n", bold ? "\033[1m" : "", (int)strcspn(title, ":"),
			 title, bold ? "\033[0m" : "");
}

static void put_row(struct tk_buffer *out, const char *term, size_t column, const char *text)
{
	if (strlen(term) + 4 > column)
		tk_buffer_printf(out, "  %s\n%*s", term, (int)column, "");
	else
		tk_buffer_printf(out, "  %-*s", (int)column - 2, term);
	put_wrapped(out, text, column, column);
}

static void put_option(struct tk_buffer *out, const struct argp_option *option)
{
	TK_AUTO(buffer) struct tk_buffer term = {0};
	if (tk_option_letter(option))
		tk_buffer_printf(&term, "-%c, ", tk_option_letter(option));
	tk_buffer_printf(&term, "--%s", option->name);
	if (option->arg)
		tk_buffer_printf(&term, " %s", option->arg);
	put_row(out, tk_buffer_string(&term), OPTION_HELP_COLUMN, option->doc ? option->doc : "");
}

static void put_group(struct tk_buffer *out, const struct tk_option_group *group)
{
	for (const struct argp_option *at = tk_group_options(group); !tk_option_is_end(at); at++) {
		if (!at->name)
			put_heading(out, at->doc);
		else if (!(at->flags & OPTION_HIDDEN))
			put_option(out, at);
	}
}

static void put_options(struct tk_buffer *out, const struct tk_command *command)
{
	put_heading(out, "Options");
	for (size_t i = 0; i < TK_MOST_GROUPS && command->groups[i]; i++)
		if (!command->groups[i]->title)
			put_group(out, command->groups[i]);
	put_group(out, &tk_common_options);

	for (size_t i = 0; i < TK_MOST_GROUPS && command->groups[i]; i++) {
		if (command->groups[i]->title) {
			put_heading(out, command->groups[i]->title);
			put_group(out, command->groups[i]);
		}
	}
}

static void put_examples(struct tk_buffer *out, const struct tk_example *examples)
{
	put_heading(out, "Examples");
	for (size_t i = 0; i < TK_MOST_EXAMPLES && examples[i].line; i++) {
		tk_buffer_printf(out, "  %s\n      ", examples[i].line);
		put_wrapped(out, examples[i].meaning, 6, 6);
	}
}

static void put_commands(struct tk_buffer *out, const struct tk_command *const *commands)
{
	put_heading(out, "Commands");
	for (; *commands; commands++)
		put_row(out, (*commands)->name, SUMMARY_COLUMN, (*commands)->summary);
}

void tk_put_usage(struct tk_buffer *out, const struct tk_command *command)
{
	tk_buffer_printf(out, "tokay %s %s[OPTION...]", command->name,
			 command->subcommands ? "COMMAND " : "");
	if (command->operands)
		tk_buffer_printf(out, " %s%s", command->operands_end_options ? "[--] " : "",
				 command->operands);
}

void tk_put_help(struct tk_buffer *out, const struct tk_command *command)
{
	tk_buffer_text(out, "Usage: ");
	tk_put_usage(out, command);
	tk_buffer_printf(out, "\n\n%s.\n", command->summary);
	if (command->description) {
		tk_buffer_byte(out, '\n');
		put_wrapped(out, command->description, 0, 0);
	}
	if (command->subcommands)
		put_commands(out, command->subcommands);
	else
		put_options(out, command);
	put_examples(out, command->examples);
}

const struct tk_example tk_first_steps[TK_MOST_EXAMPLES] = {
	{"tokay record -- ./program arguments", "Record a program into profile.tokay"},
	{"tokay explain profile.tokay", "Say what stands out"},
	{"tokay tree profile.tokay", "Print where its time went"},
	{"tokay view profile.tokay", "Explore it in a browser"},
};

void tk_put_overview(struct tk_buffer *out, const struct tk_command *const *commands)
{
	tk_buffer_text(out, "Usage: tokay COMMAND [OPTION...] [OPERAND...]\n\n"
			    "A timeline profiler for Linux.\n");
	put_commands(out, commands);
	put_examples(out, tk_first_steps);
	tk_buffer_text(out, "\n'tokay COMMAND --help' describes a command. "
			    "'tokay --version' prints the version.\n");
}
