// Splitting a command's arguments, and the soundness of every command's tables.
#include "../check.h"
#include "cli/arguments.h"
#include "cli/dispatch.h"

static struct tokay_error *describe(void *out, const struct argp_option *option, const char *value)
{
	if (value && strcmp(value, "bad") == 0)
		return tk_error_usage("no good");
	tk_buffer_printf(out, "%s(%s) ", option->name, value ? value : "");
	return NULL;
}

static const struct argp_option options[] = {
	{"output", 'o', "FILE"},
	{"invert", 'i'},
	{NULL, 0, NULL, 0, "Transforms"},
	{"focus", TK_FIRST_LONG_KEY, "F"},
	{"focus-self", TK_FIRST_LONG_KEY + 1, "F"},
	{0},
};
static const struct tk_option_group group = {.options = options, .set = describe};
static const struct tk_command report = {
	.name = "report", .operands = "FILE [FILE2]", .groups = {&group}};
static const struct tk_command launch = {
	.name = "launch", .operands = "CMD...", .operands_end_options = true, .groups = {&group}};

static struct tokay_error *parse(const struct tk_command *command, char *line,
				 struct tk_buffer *out)
{
	char *argv[16] = {"name"};
	int argc = 1;
	for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
		argv[argc++] = word;
	TK_AUTO(invocation) struct tk_invocation call = {.command = command};
	TK_TRY(tk_parse_arguments(&call, argc, argv));
	TK_TRY(tk_check_operands(&call));
	TK_TRY(tk_apply_options(&call, &group, out));
	for (char **operand = call.operands; *operand; operand++)
		tk_buffer_printf(out, "[%s]", *operand);
	return NULL;
}

static void assert_parse(const struct tk_command *command, const char *line, const char *expected)
{
	TK_AUTO(free) char *words = tk_strdup(line);
	TK_AUTO(buffer) struct tk_buffer out = {0};
	TK_AUTO(error) struct tokay_error *err = parse(command, words, &out);
	assert_string_equal(err ? err->message : tk_buffer_string(&out), expected);
	assert_true(!err || err->usage);
}

static void a_value_follows_a_space_or_an_equals_sign(void **state)
{
	assert_parse(&report, "a --focus x --focus=operator== --focus=",
		     "focus(x) focus(operator==) focus() [a]");
	assert_parse(&report, "a -o x -oy -o=z", "output(x) output(y) output(z) [a]");
	assert_parse(&report, "a -vio x", "invert() output(x) [a]");
	assert_parse(&report, "a --focus -[Window", "focus(-[Window) [a]");
}

static void options_keep_their_order_among_operands(void **state)
{
	assert_parse(&report, "--focus-self x - --focus y b --focus-self z",
		     "focus-self(x) focus(y) focus-self(z) [-][b]");
	assert_parse(&report, "-i -- -i --", "invert() [-i][--]");
}

static void a_programs_arguments_are_its_own(void **state)
{
	assert_parse(&launch, "-o x ls -o --help -- y", "output(x) [ls][-o][--help][--][y]");
	assert_parse(&launch, "-- -odd -i", "[-odd][-i]");
}

static void a_wrong_option_suggests_the_nearest(void **state)
{
	assert_parse(&report, "a --fcous=x", "unknown option '--fcous'; did you mean '--focus'?");
	assert_parse(&report, "a --inv", "unknown option '--inv'; did you mean '--invert'?");
	assert_parse(&report, "a -output x", "unknown option '-output'; did you mean '--output'?");
	assert_parse(&report, "a -z", "unknown option '-z'; 'tokay report --help' lists them");
	assert_parse(&report, "a --focus", "--focus needs a value: F");
	assert_parse(&report, "a --invert=1", "--invert takes no value");
	assert_parse(&report, "a -o bad", "--output: no good");
}

static void operands_are_counted(void **state)
{
	assert_parse(&report, "-i",
		     "FILE is missing; usage: tokay report [OPTION...] FILE [FILE2]");
	assert_parse(&report, "a b c",
		     "unexpected 'c'; usage: tokay report [OPTION...] FILE [FILE2]");
	assert_parse(&launch, "--", "CMD is missing; usage: tokay launch [OPTION...] CMD...");
}

static void assert_distinct(const struct tk_command *command, const struct tk_option_group *checked,
			    struct tk_buffer *seen)
{
	for (const struct argp_option *at = tk_group_options(checked); !tk_option_is_end(at);
	     at++) {
		if (!at->name)
			continue;
		TK_AUTO(free) char *name = tk_format(" --%s ", at->name);
		TK_AUTO(free) char *letter = tk_format(" -%c ", tk_option_letter(at));
		if (strstr(tk_buffer_string(seen), name) ||
		    (tk_option_letter(at) && strstr(seen->data, letter)))
			fail_msg("%s:%sclashes with another option", command->name, name);
		if (!at->doc && !(at->flags & OPTION_HIDDEN))
			fail_msg("%s:%shas no help", command->name, name);
		tk_buffer_printf(seen, "%s%s", name, tk_option_letter(at) ? letter : "");
	}
}

static void check_options(const struct tk_command *command)
{
	TK_AUTO(buffer) struct tk_buffer seen = {0};
	assert_distinct(command, &tk_common_options, &seen);
	for (size_t i = 0; i < TK_MOST_GROUPS && command->groups[i]; i++)
		assert_distinct(command, command->groups[i], &seen);
}

static void every_commands_options_are_distinct_and_described(void **state)
{
	for (const struct tk_command *const *at = tk_commands; *at; at++) {
		check_options(*at);
		for (const struct tk_command *const *sub = (*at)->subcommands; sub && *sub; sub++)
			check_options(*sub);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_follows_a_space_or_an_equals_sign),
		cmocka_unit_test(options_keep_their_order_among_operands),
		cmocka_unit_test(a_programs_arguments_are_its_own),
		cmocka_unit_test(a_wrong_option_suggests_the_nearest),
		cmocka_unit_test(operands_are_counted),
		cmocka_unit_test(every_commands_options_are_distinct_and_described),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
