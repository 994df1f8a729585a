// Makes the query's table of options into flags.
#include "cli/query_options.h"

static struct argp_option flag_of(size_t index)
{
	const struct tk_query_option *option = &tk_query_table[index];
	return (struct argp_option){option->name, TK_FIRST_LONG_KEY + (int)index, option->argument,
				    0, option->help};
}

static const struct argp_option *make_options(void)
{
	static struct argp_option *flags;
	if (flags)
		return flags;
	struct argp_option *flag = flags = TK_NEW(struct argp_option, tk_query_option_count + 2);
	for (size_t i = TK_TRANSFORM_KINDS; i < tk_query_option_count; i++)
		*flag++ = flag_of(i);
	flag++->doc = "Transforms, in the order given (F is a name, NAME@LIBRARY or /regex/; "
		      "PATH is a;b;c)";
	for (size_t i = 0; i < TK_TRANSFORM_KINDS; i++)
		*flag++ = flag_of(i);
	return flags;
}

const struct argp_option *tk_pick_query_options(struct argp_option *room, const char *const *names)
{
	for (size_t i = 0; names[i]; i++)
		room[i] = flag_of((size_t)(tk_query_option(names[i]) - tk_query_table));
	return room;
}

struct tokay_error *tk_set_query_option(void *query, const struct argp_option *option,
					const char *value)
{
	return tk_query_set_option(query, &tk_query_table[option->key - TK_FIRST_LONG_KEY], value);
}

const struct tk_option_group tk_query_options = {
	.title = "Query",
	.make_options = make_options,
	.set = tk_set_query_option,
};
