// Finds the option that made a query's result empty, by running ever more of the query.
#include "analysis/empty.h"

// Copies a query's options: those that only say what to count, and the first few filters.
struct prefix {
	size_t filters_wanted;
	size_t filters_seen;
	struct tk_query query;
	struct tk_buffer kept; // Those filters, as flags.
	struct tk_buffer next; // The one after them.
};

static void tk_auto_prefix(struct prefix *prefix)
{
	tk_query_release(&prefix->query);
	tk_buffer_release(&prefix->kept);
	tk_buffer_release(&prefix->next);
}

static void take_option(void *context, const char *name, const char *value)
{
	struct prefix *prefix = context;
	bool says_what = !strcmp(name, "state") || !strcmp(name, "value") ||
			 !strcmp(name, "critical-path") || !strcmp(name, "by");
	if (!says_what && prefix->filters_seen++ >= prefix->filters_wanted) {
		if (!prefix->next.size)
			tk_put_flag(&prefix->next, name, value);
		return;
	}
	if (!says_what)
		tk_put_flag(&prefix->kept, name, value);
	// The value came from a query, so it is valid.
	tk_error_destroy(tk_query_set(&prefix->query, name, value));
}

static struct prefix prefix_of(const struct tk_query *query, size_t filters)
{
	struct prefix prefix = {filters};
	tk_query_visit(query, take_option, &prefix);
	return prefix;
}

static bool is_empty(struct tk_analysis *analysis, const struct tk_query *query)
{
	TK_AUTO(result) struct tk_result *result = NULL;
	TK_AUTO(error) struct tokay_error *error = tk_analysis_run(analysis, query, &result);
	return !error && !result->leaf_count;
}

// What the query finds in the states that it leaves out, as a hint.
static const char *state_hint(struct tk_analysis *analysis, const struct tk_query *query)
{
	struct tk_query every_state = *query;
	every_state.states = TK_ALL_STATES;
	return is_empty(analysis, &every_state) ? "" : "; --state all finds some";
}

static bool has_markers(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->threads.count; i++)
		if (profile->threads.items[i].markers.count)
			return true;
	return false;
}

static char *explain_without_filters(struct tk_analysis *analysis, const struct tk_profile *profile,
				     const struct tk_query *bare)
{
	const char *hint = state_hint(analysis, bare);
	if (!*hint && bare->value)
		return tk_format("the profile has no samples with --value %s", bare->value);
	if (!*hint)
		return tk_format("the profile has no samples%s",
				 has_markers(profile)
					 ? ", but it has markers, which 'tokay markers' lists"
					 : "");
	if (bare->by == TK_BY_WAIT && !bare->states)
		return tk_format("no thread was blocked or idle%s", hint);
	TK_AUTO(buffer) struct tk_buffer flag = {0};
	tk_query_put_flags(&flag, &(struct tk_query){.states = bare->states ? bare->states
									    : 1U << TK_RUNNING});
	return tk_format("%s%s leaves nothing%s", tk_buffer_string(&flag) + 1,
			 bare->states ? "" : ", the default,", hint);
}

char *tk_explain_empty(const struct tk_query *query, const struct tk_result *result)
{
	if (result->leaf_count)
		return NULL;
	TK_AUTO(analysis) struct tk_analysis *analysis = tk_analysis_create(result->profile);
	TK_AUTO(prefix) struct prefix bare = prefix_of(query, 0);
	if (!bare.filters_seen || is_empty(analysis, &bare.query))
		return explain_without_filters(analysis, result->profile, &bare.query);

	// No filter brings samples back, so bisect: `some` filters leave some, and `none` none.
	size_t some = 0, none = bare.filters_seen;
	while (none - some > 1) {
		size_t middle = some + (none - some) / 2;
		TK_AUTO(prefix) struct prefix trial = prefix_of(query, middle);
		*(is_empty(analysis, &trial.query) ? &none : &some) = middle;
	}
	TK_AUTO(prefix) struct prefix last = prefix_of(query, some);
	const char *culprit = tk_buffer_string(&last.next) + 1, *hint = state_hint(analysis, query);
	if (!some)
		return tk_format("%s leaves nothing%s", culprit, hint);
	return tk_format("%s leaves nothing of what%s keeps%s", culprit,
			 tk_buffer_string(&last.kept), hint);
}
