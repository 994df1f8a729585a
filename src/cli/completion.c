// Completes commands, options and the values of those that have only a few.
#include "cli/completion.h"

#include "cli/arguments.h"
#include "cli/dispatch.h"

static const struct {
	const char *option;
	const char *argument;
	const char *values;
} choices[] = {
	{"by", "WHAT", "thread pool process executable library package state wait none"},
	{"implementation", "KIND", "all native managed"},
	{"sampler", "NAME", "auto inside tick outside ptrace"},
	{"sort", "COST", "self total"},
	{"sort", "ORDER", "start duration name"},
	{"sort", "COLUMN", "start running ready blocked idle total name"},
	{"state", "LIST", "running ready blocked idle all"},
	{
		"to",
		"FORMAT",
#define ROW(name) " " #name
#include "export_table.inc"
#undef ROW
	},
};

static void offer(struct tk_buffer *out, const char *typed, const char *word, const char *meaning)
{
	if (!strncmp(word, typed, strlen(typed)))
		tk_buffer_printf(out, "%s\t%.*s\n", word, (int)strcspn(meaning, "\n"), meaning);
}

static const char *last_word(const char *name)
{
	return strchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
}

static const struct tk_command *named(const struct tk_command *const *commands, const char *word)
{
	while (*commands && strcmp(last_word((*commands)->name), word) != 0)
		commands++;
	return *commands;
}

// `start` is what the word has before the value.
static void offer_values(struct tk_buffer *out, const struct argp_option *option, const char *start,
			 const char *typed)
{
	for (size_t i = 0; i < TK_COUNT(choices); i++) {
		if (strcmp(choices[i].option, option->name) != 0 ||
		    strcmp(choices[i].argument, option->arg) != 0)
			continue;
		TK_AUTO(free) char *values = tk_strdup(choices[i].values);
		for (char *rest = values, *value; (value = strtok_r(rest, " ", &rest));) {
			TK_AUTO(free) char *word = tk_format("%s%s", start, value);
			offer(out, typed, word, "");
		}
		return;
	}
	if (!strcmp(option->arg, "FILE") || !strcmp(option->arg, "OUT") ||
	    !strcmp(option->arg, "DIR"))
		tk_buffer_text(out, ":files\n");
}

// The option that `word` names in its first `length` bytes, if it takes a value.
static const struct argp_option *option_with_value(const tk_option_list *options, const char *word,
						   size_t length)
{
	for (size_t i = 0; i < options->count && length > 1 && *word == '-'; i++) {
		const struct argp_option *option = options->items[i];
		bool is_long = word[1] == '-' && strlen(option->name) == length - 2 &&
			       !strncmp(option->name, word + 2, length - 2);
		if (option->arg &&
		    (is_long || (length == 2 && word[1] == tk_option_letter(option))))
			return option;
	}
	return NULL;
}

static void complete_option(struct tk_buffer *out, const tk_option_list *options, const char *typed)
{
	size_t length = strcspn(typed, "=");
	const struct argp_option *option = option_with_value(options, typed, length);
	if (option && typed[length]) {
		TK_AUTO(free) char *start = tk_strndup(typed, length + 1);
		offer_values(out, option, start, typed);
		return;
	}
	for (size_t i = 0; i < options->count; i++) {
		TK_AUTO(free) char *word = tk_format("--%s", options->items[i]->name);
		offer(out, typed, word, options->items[i]->doc ? options->items[i]->doc : "");
	}
}

static void complete_arguments(struct tk_buffer *out, const struct tk_command *command,
			       char *const *words, size_t at, size_t last)
{
	tk_option_list options = tk_shown_options(command);
	const struct argp_option *wanting = NULL;
	bool options_end = false;
	for (; at < last && !options_end; at++) {
		if (!wanting && *words[at] != '-' && command->operands_end_options)
			break;
		options_end = !wanting && !strcmp(words[at], "--");
		wanting =
			wanting ? NULL : option_with_value(&options, words[at], strlen(words[at]));
	}
	if (wanting)
		offer_values(out, wanting, "", words[last]);
	else if (at == last && !options_end && (*words[last] == '-' || !command->operands))
		complete_option(out, &options, words[last]);
	else if (command->operands_end_options)
		tk_buffer_printf(out, ":command %zu\n", at);
	else
		tk_buffer_text(out, ":files\n");
	free(options.items);
}

void tk_complete(struct tk_buffer *out, char *const *words, size_t count)
{
	const struct tk_command *const *commands = tk_commands;
	size_t last = count - 1;
	for (size_t at = last && !strcmp(words[0], "help"); at < last; at++) {
		const struct tk_command *command = named(commands, words[at]);
		if (!command)
			return;
		if (!(commands = command->subcommands)) {
			complete_arguments(out, command, words, at + 1, last);
			return;
		}
	}
	for (; *commands; commands++)
		offer(out, words[last], last_word((*commands)->name), (*commands)->summary);
}
