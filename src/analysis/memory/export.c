// Chooses the values that a heap profile is exported with.
#include "analysis/memory/export.h"

#include "analysis/memory/flatten.h"
#include "analysis/selection.h"

static tk_stream_values values_beside(struct tk_stream_value asked)
{
	tk_stream_values values = {0};
	for (int measure = 0; asked.measure != TK_EVENTS && tk_measure_go_name(measure); measure++)
		TK_PUSH(values, {measure, asked.stream});
	if (!tk_measure_go_name(asked.measure))
		TK_PUSH(values, asked);
	return values;
}

static tk_stream_values values_beside_time(const struct tk_profile *profile)
{
	tk_stream_values values = {0};
	if (tk_profile_has_allocations(profile))
		values = values_beside((struct tk_stream_value){TK_ALLOCATED, TK_NONE});
	for (uint32_t i = 0; i < profile->streams.count; i++)
		if (!tk_stream_is_memory(&profile->streams.items[i]))
			TK_PUSH(values, {TK_EVENTS, i});
	return values;
}

struct tokay_error *tk_flatten_for_query(struct tk_profile *profile, struct tk_query *query)
{
	if (!profile->streams.count)
		return NULL;
	struct tk_query scope = *query;
	scope.value = NULL;
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(profile, &scope, &selection));
	struct tk_stream_value asked;
	bool is_asked = tk_find_stream_value(profile, query->value, &asked);
	if (is_asked) {
		free(query->value);
		query->value = tk_stream_value_name(profile, asked);
	}
	struct tk_flattening how = {
		.values = is_asked ? values_beside(asked) : values_beside_time(profile),
		.start_ns = selection->range.start_ns,
		.end_ns = selection->range.end_ns,
		.threads = selection->threads,
		// A merged profile may have the value from an imported heap profile too.
		.drops_time = is_asked && tk_find_column(profile, query->value) == TK_NONE,
	};
	struct tokay_error *error = tk_flatten_streams(profile, &how);
	free(how.values.items);
	return error;
}
