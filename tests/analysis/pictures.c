// Profiles and call trees as text pictures.
#include "pictures.h"

#include "analysis/tree.h"
#include "base/hash.h"
#include "profile/categories.h"

static tk_frame_id frame_of(struct tk_profile *profile, char *word)
{
	char *category = word, *library = strsep(&category, "["), *name = strsep(&library, "@");
	size_t length = strlen(name);
	struct tk_func func = {.name = tk_intern(profile, name), .library = TK_NO_LIBRARY};
	if (length > 3 && !strcmp(name + length - 3, ".js"))
		func.flags = TK_FUNC_MANAGED;
	if (library)
		func.library = tk_libraries_intern(
			&profile->libraries,
			(struct tk_library){.name = tk_intern(profile, library)});
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	if (category)
		frame.category = tk_profile_category(profile, strsep(&category, "]"), "green");
	return tk_frames_intern(&profile->frames, frame);
}

tk_stack_id stack_of(struct tk_profile *profile, const char *names)
{
	TK_AUTO(free) char *text = tk_strdup(names);
	tk_stack_id stack = TK_NO_STACK;
	for (char *rest = text; rest;) {
		char *word = strsep(&rest, " ");
		if (*word)
			stack = tk_stacks_intern(&profile->stacks, stack, frame_of(profile, word));
	}
	return stack;
}

static tk_stack_id column_at(struct tk_profile *profile, const char *picture, size_t column)
{
	TK_AUTO(buffer) struct tk_buffer names = {0};
	for (const char *line = picture; *line;) {
		size_t length = strcspn(line, "\n");
		if (column < length) {
			tk_buffer_put(&names, line + column, strcspn(line + column, " \n"));
			tk_buffer_byte(&names, ' ');
		}
		line += length + !!line[length];
	}
	return stack_of(profile, tk_buffer_string(&names));
}

uint32_t add_thread(struct tk_profile *profile, const char *name, const char *picture)
{
	uint32_t thread =
		tk_profile_add_thread(profile, 0, 100 + (int64_t)profile->threads.count, name);
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	for (size_t at = 0; picture[at] && picture[at] != '\n'; at++)
		if (picture[at] != ' ' && (!at || picture[at - 1] == ' '))
			tk_samples_add(samples,
				       (struct tk_sample){(int64_t)samples->count * 1000000, 0,
							  column_at(profile, picture, at)});
	return thread;
}

struct tk_profile *empty_profile(void)
{
	struct tk_profile *profile = tk_profile_create();
	profile->format = tk_intern(profile, "tokay");
	profile->interval_ns = 1000000;
	tk_profile_add_value(profile, "samples", "samples", 1e6);
	tk_profile_add_process(profile, 100, "app");
	return profile;
}

struct tk_profile *profile_of(const char *picture)
{
	struct tk_profile *profile = empty_profile();
	add_thread(profile, "main", picture);
	assert_succeeds(tk_profile_finish(profile));
	assert_succeeds(tk_profile_categorize(profile, NULL));
	return profile;
}

struct tokay_error *read_flags(const char *flags, struct tk_query *query)
{
	TK_AUTO(free) char *text = tk_strdup(flags);
	char *rest;
	for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		const struct tk_query_option *option = tk_query_option(word + 2);
		assert_non_null(option);
		TK_TRY(tk_query_set(query, option->name,
				    option->argument ? strtok_r(NULL, " ", &rest) : NULL));
	}
	return NULL;
}

static char *squeeze(const char *picture)
{
	char *text = tk_strdup(picture), *to = text;
	bool in_indent = true;
	for (const char *at = picture; *at; at++) {
		in_indent = *at == '\n' || (in_indent && *at == ' ');
		if (in_indent || *at != ' ' || at[1] != ' ')
			*to++ = *at;
	}
	*to = '\0';
	return text;
}

void assert_picture(const char *actual, const char *expected)
{
	TK_AUTO(free) char *a = squeeze(actual), *b = squeeze(expected);
	if (strcmp(a, b) != 0)
		fail_msg("expected\n%sbut got\n%s", b, a);
}

static struct tokay_error *run(const struct tk_profile *profile, const char *flags,
			       struct tk_result **out)
{
	TK_AUTO(query) struct tk_query query = {0};
	TK_TRY(read_flags(flags, &query));
	return tk_result_create(profile, &query, out);
}

void assert_tree_of(const struct tk_profile *profile, const char *flags, const char *expected)
{
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(run(profile, flags, &result));
	TK_AUTO(tree) struct tk_tree *tree = tk_tree_create(result, result && result->invert);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (uint32_t id = TK_TREE_TOP; (id = tk_tree_next(tree, id, true)) != TK_NONE;) {
		struct tk_node node = tk_tree_node(tree, id);
		tk_buffer_printf(&text, "%*s%s %g %g\n", 2 * (int)node.depth, "",
				 tk_function(profile, node.function).name, node.total, node.self);
	}
	assert_picture(tk_buffer_string(&text), expected);
}

void assert_tree(const char *stacks, const char *flags, const char *expected)
{
	TK_AUTO(profile) struct tk_profile *profile = profile_of(stacks);
	assert_tree_of(profile, flags, expected);
}

void assert_top(const char *stacks, const char *flags, const char *expected)
{
	TK_AUTO(profile) struct tk_profile *profile = profile_of(stacks);
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_succeeds(run(profile, flags, &result));
	tk_costs costs = tk_result_costs(result, TK_ORDER_TOTAL);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	for (size_t i = 0; i < costs.count; i++)
		tk_buffer_printf(&text, "%s %g %g\n",
				 tk_function(profile, costs.items[i].function).name,
				 costs.items[i].total, costs.items[i].self);
	free(costs.items);
	assert_picture(tk_buffer_string(&text), expected);
}

void assert_refused(const char *stacks, const char *flags, const char *message)
{
	TK_AUTO(profile) struct tk_profile *profile = profile_of(stacks);
	TK_AUTO(result) struct tk_result *result = NULL;
	assert_fails(run(profile, flags, &result), message);
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	return (uint32_t)(tk_hash_u64(*seed += 0x9e3779b97f4a7c15) % limit);
}
