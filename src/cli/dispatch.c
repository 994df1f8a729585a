// Finds the command that was asked for, and runs it.
#include "cli/dispatch.h"

#include "base/nearest.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/progress.h"
#include "cli/terminal.h"

#define ROW(name) extern const struct tk_command tk_cmd_##name;
#include "cmd_table.inc"
#undef ROW

const struct tk_command *const tk_commands[] = {
#define ROW(name) &tk_cmd_##name,
#include "cmd_table.inc"
#undef ROW
	NULL,
};

enum {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
};

struct common_settings {
	bool help;
	int verbosity;
};

static struct tokay_error *set_common(void *context, const struct argp_option *option,
				      const char *value)
{
	struct common_settings *settings = context;
	if (option->key == 'h')
		settings->help = true;
	else
		settings->verbosity = option->key == 'v' ? 1 : -1;
	return NULL;
}

const struct tk_option_group tk_common_options = {
	.options =
		(const struct argp_option[]){
			{"verbose", 'v', NULL, 0, "Say more about what is happening"},
			{"quiet", 'q', NULL, 0, "Say nothing but warnings and errors"},
			{"help", 'h', NULL, 0, "Show this help"},
			{0},
		},
	.set = set_common,
};

static struct tokay_error *unknown_command(const char *name)
{
	if (!strcmp(name, "report"))
		return tk_error_usage(
			"unknown command 'report'; the main reports are 'top' and 'tree'");
	if (strpbrk(name, "./") && !access(name, F_OK))
		return tk_error_usage("'%s' is a file; put a command before it: 'record' to run "
				      "it, or 'tree' or 'view' to read it",
				      name);

	struct tk_nearest nearest = {.typed = name + strspn(name, "-")};
	for (const struct tk_command *const *at = tk_commands; *at; at++)
		tk_nearest_offer(&nearest, (*at)->name);
	if (nearest.word)
		return tk_error_usage("unknown command '%s'; did you mean '%s'?", name,
				      nearest.word);

	tk_nearest_offer(&nearest, "help");
	tk_nearest_offer(&nearest, "version");
	if (nearest.word)
		return tk_error_usage("unknown %s '%s'; did you mean '--%s'?",
				      *name == '-' ? "option" : "command", name, nearest.word);
	if (*name == '-')
		return tk_error_usage("'%s' must follow a command; 'tokay --help' lists them",
				      name);
	return tk_error_usage("unknown command '%s'; 'tokay --help' lists them", name);
}

// NULL if there is none of that name.
static const struct tk_command *find_command(const char *name)
{
	const struct tk_command *const *at = tk_commands;
	while (*at && strcmp((*at)->name, name) != 0)
		at++;
	return *at;
}

// Leaves the command as it is, unless it has subcommands and `word` is no option.
static struct tokay_error *find_subcommand(const char *word, const struct tk_command **command)
{
	const struct tk_command *const *subcommands = (*command)->subcommands;
	if (!subcommands || !word || *word == '-')
		return NULL;
	TK_ARRAY(const char *) words = {0};
	for (const struct tk_command *const *at = subcommands; *at; at++)
		TK_PUSH(words, strrchr((*at)->name, ' ') + 1);
	TK_PUSH(words, NULL);
	int chosen;
	struct tokay_error *error = tk_parse_choice(word, words.items, &chosen);
	free(words.items);
	TK_TRY(tk_error_within(error, "%s", (*command)->name));
	*command = subcommands[chosen];
	return NULL;
}

static struct tokay_error *run_command(struct tk_invocation *call, int argc, char **argv)
{
	if (!(call->command = find_command(argv[0])))
		return unknown_command(argv[0]);
	const struct tk_command *first = call->command;
	TK_TRY(find_subcommand(argv[1], &call->command));
	int taken = call->command != first;
	TK_TRY(tk_parse_arguments(call, argc - taken, argv + taken));
	struct common_settings common = {0};
	TK_TRY(tk_apply_options(call, &tk_common_options, &common));
	if (common.help) {
		tk_put_help(call->out, call->command);
		return NULL;
	}
	if (call->command->subcommands)
		return tk_error_usage(
			"a command must come right after '%s'; 'tokay %s --help' lists them",
			first->name, first->name);
	TK_TRY(tk_check_operands(call));

	call->verbosity = common.verbosity;
	tk_log_configure(tk_print_log, TK_LOG_NOTE + common.verbosity);
	if (common.verbosity >= 0)
		tk_progress_allow();
	struct tokay_error *error = call->command->run(call);
	tk_progress_end();
	return error;
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static struct tokay_error *run(struct tk_invocation *call, int argc, char **argv)
{
	if (argc < 2) {
		tk_put_overview(call->out, tk_commands);
		call->status = STATUS_USAGE;
	} else if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
		tk_buffer_text(call->out, "tokay " TOKAY_VERSION "\n");
	} else if (!asks_for_help(argv[1])) {
		return run_command(call, argc - 1, argv + 1);
	} else if (argc == 2 || asks_for_help(argv[2])) {
		tk_put_overview(call->out, tk_commands);
	} else {
		if (!(call->command = find_command(argv[2])))
			return unknown_command(argv[2]);
		TK_TRY(find_subcommand(argv[3], &call->command));
		tk_put_help(call->out, call->command);
	}
	return NULL;
}

int tk_dispatch(int argc, char **argv)
{
	// With no command, the overview is a usage error, and goes to standard error.
	TK_AUTO(buffer) struct tk_buffer out = argc < 2 ? tk_stderr_buffer() : tk_stdout_buffer();
	TK_AUTO(invocation) struct tk_invocation call = {.out = &out};
	TK_AUTO(error) struct tokay_error *run_error = run(&call, argc, argv);
	TK_AUTO(error) struct tokay_error *write_error = tk_buffer_flush(&out);

	const struct tokay_error *err = run_error ? run_error : write_error;
	if (!err)
		return call.status;
	tk_print_error(err);
	if (run_error && call.status)
		return call.status;
	return err->usage ? STATUS_USAGE : STATUS_FAILED;
}
