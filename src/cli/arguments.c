// Splits a command's arguments into options and operands, by its tables.
//
// argp_parse() and getopt_long() accept any unique abbreviation, so a new option could break a
// script that worked. Here an option is spelt out, and a near miss gets a suggestion.
#include "cli/arguments.h"

#include <ctype.h>

#include "base/nearest.h"

struct parser {
	struct tk_invocation *call;
	TK_ARRAY(struct tk_given_option) known;
	char **next; // The first argument not yet read.
};

const struct argp_option *tk_group_options(const struct tk_option_group *group)
{
	return group->options ? group->options : group->make_options();
}

char tk_option_letter(const struct argp_option *option)
{
	return (char)(option->key > 0 && option->key < 128 && isalpha(option->key) ? option->key
										   : 0);
}

static void learn_group(struct parser *parser, const struct tk_option_group *group)
{
	for (const struct argp_option *at = tk_group_options(group); !tk_option_is_end(at); at++)
		if (at->name)
			TK_PUSH(parser->known, (struct tk_given_option){group, at});
}

static const struct tk_given_option *find_name(const struct parser *parser, const char *name)
{
	for (size_t i = 0; i < parser->known.count; i++)
		if (strcmp(parser->known.items[i].option->name, name) == 0)
			return &parser->known.items[i];
	return NULL;
}

static const struct tk_given_option *find_letter(const struct parser *parser, char letter)
{
	for (size_t i = 0; i < parser->known.count; i++)
		if (tk_option_letter(parser->known.items[i].option) == letter)
			return &parser->known.items[i];
	return NULL;
}

static struct tokay_error *unknown_option(const struct parser *parser, const char *dashes,
					  const char *name)
{
	struct tk_nearest nearest = {.typed = name};
	for (size_t i = 0; i < parser->known.count; i++) {
		const struct argp_option *option = parser->known.items[i].option;
		if (!(option->flags & OPTION_HIDDEN))
			tk_nearest_offer(&nearest, option->name);
	}
	if (nearest.word)
		return tk_error_usage("unknown option '%s%s'; did you mean '--%s'?", dashes, name,
				      nearest.word);
	return tk_error_usage("unknown option '%s%s'; 'tokay %s --help' lists them", dashes, name,
			      parser->call->command->name);
}

// `attached` is the value that was in the same argument, or NULL.
static struct tokay_error *take_option(struct parser *parser, struct tk_given_option given,
				       const char *attached)
{
	const struct argp_option *option = given.option;
	if (attached && !option->arg)
		return tk_error_usage("--%s takes no value", option->name);
	if (option->arg && !attached && !*parser->next)
		return tk_error_usage("--%s needs a value: %s", option->name, option->arg);
	given.value = option->arg && !attached ? *parser->next++ : attached;
	TK_PUSH(parser->call->options, given);
	return NULL;
}

static struct tokay_error *parse_long(struct parser *parser, const char *text)
{
	size_t length = strcspn(text, "=");
	TK_AUTO(free) char *name = tk_strndup(text, length);
	const struct tk_given_option *known = find_name(parser, name);
	if (!known)
		return unknown_option(parser, "--", name);
	return take_option(parser, *known, text[length] ? text + length + 1 : NULL);
}

static struct tokay_error *parse_letters(struct parser *parser, const char *text)
{
	TK_AUTO(free) char *name = tk_strndup(text, strcspn(text, "="));
	// Read as letters, "-output" would write to a file named "utput".
	if (name[0] && name[1] && find_name(parser, name))
		return unknown_option(parser, "-", name);

	for (const char *at = text; *at; at++) {
		const struct tk_given_option *known = find_letter(parser, *at);
		if (!known)
			return unknown_option(parser, "-", name);
		if (at[1] == '=')
			return take_option(parser, *known, at + 2);
		if (known->option->arg)
			return take_option(parser, *known, at[1] ? at + 1 : NULL);
		TK_TRY(take_option(parser, *known, NULL));
	}
	return NULL;
}

static struct tokay_error *parse_all(struct parser *parser)
{
	struct tk_invocation *call = parser->call;
	bool options_ended = false;
	while (*parser->next) {
		char *argument = *parser->next++;
		if (options_ended || argument[0] != '-' || !argument[1]) {
			call->operands[call->operand_count++] = argument;
			options_ended |= call->command->operands_end_options;
		} else if (argument[1] != '-') {
			TK_TRY(parse_letters(parser, argument + 1));
		} else if (argument[2]) {
			TK_TRY(parse_long(parser, argument + 2));
		} else {
			options_ended = true;
		}
	}
	return NULL;
}

struct tokay_error *tk_parse_arguments(struct tk_invocation *call, int argc, char **argv)
{
	struct parser parser = {.call = call, .next = argv + 1};
	for (size_t i = 0; i < TK_MOST_GROUPS && call->command->groups[i]; i++)
		learn_group(&parser, call->command->groups[i]);
	learn_group(&parser, &tk_common_options);

	call->operands = TK_NEW(char *, (size_t)argc);
	struct tokay_error *err = parse_all(&parser);
	free(parser.known.items);
	return err;
}

struct tokay_error *tk_check_operands(const struct tk_invocation *call)
{
	const char *name = call->command->name;
	const char *usage = call->command->operands ? call->command->operands : "";
	size_t allowed = 0;
	for (const char *word = usage; *word; allowed++) {
		size_t length = strcspn(word, " ");
		if (*word != '[' && allowed >= call->operand_count)
			return tk_error_usage("%.*s is missing; usage: tokay %s [OPTION...] %s",
					      (int)strcspn(word, " ."), word, name, usage);
		word += length + (word[length] == ' ');
	}
	if (call->operand_count > allowed && !strstr(usage, "..."))
		return tk_error_usage("unexpected '%s'; usage: tokay %s [OPTION...]%s%s",
				      call->operands[allowed], name, *usage ? " " : "", usage);
	return NULL;
}

struct tokay_error *tk_apply_options(const struct tk_invocation *call,
				     const struct tk_option_group *group, void *settings)
{
	for (size_t i = 0; i < call->options.count; i++) {
		const struct tk_given_option *given = &call->options.items[i];
		if (given->group == group)
			TK_TRY(tk_error_within(group->set(settings, given->option, given->value),
					       "--%s", given->option->name));
	}
	return NULL;
}

void tk_invocation_release(struct tk_invocation *call)
{
	TK_CLEAR(call->options);
	free(TK_TAKE(call->operands));
}

static void add_shown(tk_option_list *list, const struct tk_option_group *group)
{
	for (const struct argp_option *at = tk_group_options(group); !tk_option_is_end(at); at++)
		if (at->name && !(at->flags & OPTION_HIDDEN))
			TK_PUSH(*list, at);
}

tk_option_list tk_shown_options(const struct tk_command *command)
{
	tk_option_list list = {0};
	for (size_t i = 0; i < TK_MOST_GROUPS && command->groups[i]; i++)
		add_shown(&list, command->groups[i]);
	add_shown(&list, &tk_common_options);
	return list;
}
