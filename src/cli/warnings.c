// Tells a profile's warnings on standard error.
#include "cli/warnings.h"

#include "analysis/empty.h"
#include "base/log.h"

enum {
	MOST_LINES = 6,
};

static const char *shown_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

void tk_cli_tell_warnings(const struct tk_profile *profile, const char *path)
{
	size_t count = profile->warnings.count, told = count > MOST_LINES ? MOST_LINES - 1 : count;
	const char *name = path ? shown_name(path) : "", *colon = path ? ": " : "";
	// The reader's own warnings, such as where a file is cut, come last.
	for (size_t i = 0; i < told; i++)
		tk_log(TK_LOG_WARNING, "%s%s%s", name, colon,
		       tk_string(profile, profile->warnings.items[i == told - 1 ? count - 1 : i]));
	if (told < count)
		tk_log(TK_LOG_WARNING, "%s%s%zu more warnings; 'tokay info' lists them", name,
		       colon, count - told);
}

void tk_cli_recall_warnings(const struct tk_profile *profile, const char *path)
{
	size_t count = profile->warnings.count;
	if (profile->incomplete || strcmp(tk_string(profile, profile->format), "tokay") != 0)
		tk_cli_tell_warnings(profile, path);
	else if (count == 1)
		tk_log(TK_LOG_NOTE, "%s has 1 warning; 'tokay info' shows it", shown_name(path));
	else if (count)
		tk_log(TK_LOG_NOTE, "%s has %zu warnings; 'tokay info' lists them",
		       shown_name(path), count);
}

void tk_cli_explain_empty(const struct tk_query *query, const struct tk_result *result)
{
	if (result->selection->warnings.count)
		return;
	TK_AUTO(free) char *explanation = tk_explain_empty(query, result);
	if (explanation)
		tk_log(TK_LOG_WARNING, "%s", explanation);
}
