// The query that shows a function's cost in the whole profile.
#include "analysis/whole.h"

struct tk_query tk_whole_query(const struct tk_profile *profile, const struct tk_query *query,
			       uint32_t function)
{
	struct tk_query whole = {.states = query->states,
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
