// Counts the names of functions in a query, before any is looked up.
#include "analysis/transforms/transforms.h"
#include "base/hash.h"
#include "base/map.h"

enum {
	MOST_NAMES = 5000,        // Each is compared with a number for every function.
	MOST_INEXACT_NAMES = 100, // Each is compared with the text of every function's name.
};

struct counts {
	size_t all;
	size_t inexact;
};

static bool is_exact(const struct tk_profile *profile, const char *name)
{
	TK_AUTO(free) char *before_place = tk_strndup(name, strcspn(name, "@"));
	tk_string_id id;
	return tk_strings_find(&profile->strings, name, &id) ||
	       (strchr(name, '@') && tk_strings_find(&profile->strings, before_place, &id));
}

static struct tokay_error *count_name(const struct tk_profile *profile, const char *name,
				      struct counts *counts)
{
	if (++counts->all > MOST_NAMES)
		return tk_error_usage("the query is over the limit of %d names of functions",
				      MOST_NAMES);
	if (!is_exact(profile, name) && ++counts->inexact > MOST_INEXACT_NAMES)
		return tk_error_usage("the query is over the limit of %d names that are shortened, "
				      "patterns or unknown",
				      MOST_INEXACT_NAMES);
	return NULL;
}

// A name that a path repeats is looked up once.
static struct tokay_error *count_path(const struct tk_profile *profile, const char *path,
				      struct counts *counts)
{
	TK_AUTO(free) char *copy = tk_strdup(path);
	TK_AUTO(map) struct tk_map seen = {0};
	for (char *rest = copy; rest;) {
		const char *name = tk_path_next_name(&rest);
		uint32_t *slot = tk_map_slot(&seen, tk_hash_bytes(name, strlen(name)));
		if (*slot == TK_NONE)
			TK_TRY(count_name(profile, name, counts));
		*slot = 0;
	}
	return NULL;
}

struct tokay_error *tk_check_name_limits(const struct tk_profile *profile,
					 const struct tk_query *query)
{
	struct counts counts = {0};
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *step = &query->transforms.items[i];
		const char *takes = tk_query_table[step->kind].argument;
		if (takes && !strcmp(takes, "F"))
			TK_TRY(count_name(profile, step->argument, &counts));
		else if (takes && !strcmp(takes, "PATH"))
			TK_TRY(count_path(profile, step->argument, &counts));
	}
	return NULL;
}
