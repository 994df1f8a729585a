// Queries that keep only a part of another.
#include "analysis/query_parts.h"

struct tk_query tk_selecting_query(const struct tk_query *query)
{
	struct tk_query part = {
		.threads = query->threads ? tk_strdup(query->threads) : NULL,
		.has_range = query->has_range,
		.start_ns = query->start_ns,
		.end_ns = query->end_ns,
		.no_demangle = query->no_demangle,
		.short_names = query->short_names,
	};
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *step = &query->transforms.items[i];
		if (step->kind == TK_DURING || step->kind == TK_OUTSIDE)
			TK_PUSH(part.transforms, {step->kind, tk_strdup(step->argument)});
	}
	return part;
}

struct tk_query tk_whole_query(const struct tk_profile *profile, const struct tk_query *query,
			       uint32_t function)
{
	struct tk_query whole = {.states = query->critical_path && !query->states ? TK_ALL_STATES
										  : query->states,
				 .value = query->value ? tk_strdup(query->value) : NULL};
	struct tk_function described = tk_function(profile, function);
	if (described.kind == TK_FUNCTION_CATEGORY)
		TK_PUSH(whole.transforms, {TK_HIDE_PLATFORM});
	else if (described.kind == TK_FUNCTION_LIBRARY)
		TK_PUSH(whole.transforms, {TK_COLLAPSE_LIBRARY, tk_strdup(described.name)});
	else if (described.kind >= TK_FUNCTION_THREAD)
		whole.by = query->by;
	return whole;
}
