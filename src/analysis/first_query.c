// Chooses the first query by the languages that a recording holds.
#include "analysis/first_query.h"

#include "base/glob.h"
#include "base/text.h"

static bool has_runtime(const struct tk_profile *profile)
{
	static const char *const runtimes[] = {"python3*", "libpython*", "node", "libnode*",
					       "libjvm.so"};
	for (size_t i = 0; i < profile->libraries.rows.count; i++) {
		const char *name = tk_string(profile, profile->libraries.rows.items[i].name);
		for (size_t k = 0; k < TK_COUNT(runtimes); k++)
			if (tk_glob_matches(runtimes[k], tk_base_name(name)))
				return true;
	}
	return false;
}

bool tk_starts_with_runtime_folded(const struct tk_profile *profile)
{
	if (strcmp(tk_string(profile, profile->format), "tokay") != 0 || !has_runtime(profile))
		return false;
	for (size_t i = 0; i < profile->funcs.rows.count; i++)
		if (profile->funcs.rows.items[i].flags & TK_FUNC_MANAGED)
			return true;
	return false;
}

void tk_complete_first_query(const struct tk_profile *profile, struct tk_query *query)
{
	if (!query->transforms.count && query->implementation == TK_IMPLEMENTATION_ALL &&
	    !query->search && tk_starts_with_runtime_folded(profile))
		TK_PUSH(query->transforms, {TK_FOLD_RUNTIME});
}
