// What a command is. The file cmd_NAME.c defines `const struct tk_command tk_cmd_NAME`, and the
// build finds it. Parsing and --help both come from this description.
//
//	static const struct argp_option options[] = {
//		{"output", 'o', "FILE", 0, "Write to FILE"},
//		{"limit", OPTION_LIMIT, "N", 0, "Show N rows"},
//		{0},
//	};
//	static const struct tk_option_group own = {.options = options, .set = set_option};
//
//	static struct tokay_error *run(struct tk_invocation *call)
//	{
//		struct settings settings = {.limit = 20};
//		TK_TRY(tk_apply_options(call, &own, &settings));
//		tk_buffer_text(call->out, call->operands[0]);
//		return NULL;
//	}
//
//	const struct tk_command tk_cmd_top = {
//		.name = "top",
//		.summary = "List the heaviest functions",
//		.operands = "FILE",
//		.groups = {&own, &tk_query_options},
//		.examples = {{"tokay top profile.tokay --limit 5", "The five heaviest"}},
//		.run = run,
//	};
#pragma once

#include <argp.h>

#include "base/alloc.h"
#include "base/buffer.h"

// Options that fill one kind of settings. Several commands may share a group.
struct tk_option_group {
	const char *title; // Its heading in --help. NULL for a command's own options.

	// Ends with {0}. A key that is a letter is also the short option; other keys need only
	// differ within the group, and start at TK_FIRST_LONG_KEY. A row with only a doc is a
	// heading. Of argp's flags, OPTION_HIDDEN is honoured.
	const struct argp_option *options;
	// Instead of `options`, for a table that is made at run time. It returns the same each
	// time.
	const struct argp_option *(*make_options)(void);

	// `value` is NULL for a flag, and lives as long as the process. An error need not name the
	// option: the caller puts "--NAME: " before it.
	struct tokay_error *(*set)(void *settings, const struct argp_option *option,
				   const char *value);
};

enum {
	TK_FIRST_LONG_KEY = 256,
	TK_MOST_GROUPS = 6,
	TK_MOST_EXAMPLES = 8,
};

struct tk_given_option {
	const struct tk_option_group *group;
	const struct argp_option *option;
	const char *value;
};

// One run of a command.
struct tk_invocation {
	const struct tk_command *command;
	TK_ARRAY(struct tk_given_option) options; // In the order typed.
	char **operands;                          // Ends with NULL.
	size_t operand_count;
	int verbosity; // -1 with -q, 1 with -v. base/log.h already obeys it.

	struct tk_buffer *out; // Standard output, flushed after `run`.
	// The exit status. Left at 0, a returned error makes it 1, or 2 for a usage error.
	int status;
};

struct tk_example {
	const char *line;
	const char *meaning;
};

struct tk_command {
	const char *name;
	const char *summary;     // One short line, with no full stop.
	const char *description; // Paragraphs for --help, which wraps them. May be NULL.
	// As the usage line shows them, from which their number is checked: "FILE FUNCTION",
	// "FILE [FILE2]", "FILE...", "[CMD...]". NULL for none.
	const char *operands;
	bool operands_end_options; // All that follows the first operand is operands too.
	// Every command also takes --help, -v and -q.
	const struct tk_option_group *groups[TK_MOST_GROUPS];
	// Instead of `groups` and `run`. Each is named as it is typed, "fleet push". Ends with
	// NULL.
	const struct tk_command *const *subcommands;
	struct tk_example examples[TK_MOST_EXAMPLES];
	struct tokay_error *(*run)(struct tk_invocation *call);
};

// Calls the group's `set` for each of its options that was given, in the order typed.
TK_MUST_USE struct tokay_error *tk_apply_options(const struct tk_invocation *call,
						 const struct tk_option_group *group,
						 void *settings);
