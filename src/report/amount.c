// An amount of a profile's value, in words.
#include "report/amount.h"

#include "base/prefix.h"
#include "report/figures.h"

// What follows the figure, for the names that profilers commonly give their values.
static const struct {
	const char *name;
	const char *words;
} phrases[] = {
	{"alloc_space", "allocated"},
	{"alloc_objects", "objects allocated"},
	{"inuse_space", "in use"},
	{"inuse_objects", "objects in use"},
	{"space", "in use"},
	{"live", "in use"},
	{"peak", "in use at the peak"},
	{"live-blocks", "blocks in use"},
	{"churn", "in short-lived blocks"},
	{"allocated", "allocated"},
	{"allocations", "allocations"},
	{"goroutine", "goroutines"},
	{"threadcreate", "threads created"},
	{"wall", "of wall-clock time"},
	{"lock", "of waiting for locks"},
};

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text), end_length = strlen(end);
	return length >= end_length && !strcmp(text + length - end_length, end);
}

bool tk_value_is_plain(const struct tk_profile *profile, uint32_t value)
{
	const struct tk_value *what = &profile->values.items[value];
	const char *name = tk_string(profile, what->name);
	return !strcmp(name, "samples") ||
	       (what->ns_per_unit &&
		(!strcmp(name, "time") || !strcmp(name, "cpu") || !strcmp(name, "period") ||
		 tk_starts_with(name, "cpu-clock") || tk_starts_with(name, "task-clock")));
}

static char *describe_count(const char *figure, double amount, const char *name, const char *unit)
{
	if (!strcmp(unit, "samples")) {
		if (!strcmp(name, "before") || !strcmp(name, "after"))
			return tk_format("%s sample%s (%s)", figure, tk_plural(amount), name);
		if (!ends_with(name, "_samples"))
			return tk_format("%s sample%s of %s", figure, tk_plural(amount), name);
		int length = (int)(strlen(name) - strlen("_samples"));
		return tk_format("%s %.*s sample%s", figure, length, name, tk_plural(amount));
	}
	// perf names an event with its modifiers: "cycles:u".
	TK_AUTO(free) char *noun = tk_strndup(name, strcspn(name, ":"));
	if (*unit && strcmp(unit, "count") != 0 && !tk_starts_with(name, unit))
		return tk_format("%s %s of %s", figure, unit, name);
	if ((ends_with(noun, "s") && !ends_with(noun, "ss")) || ends_with(noun, "ed"))
		return tk_format("%s %s", figure, name);
	return tk_format("%s %s event%s", figure, name, tk_plural(amount));
}

char *tk_describe_amount(const struct tk_profile *profile, uint32_t value, double amount)
{
	const struct tk_value *what = &profile->values.items[value];
	const char *name = tk_string(profile, what->name), *unit = tk_string(profile, what->unit);
	struct tk_figure figure = tk_amount_figure(profile, value, amount);
	bool figure_has_unit = what->ns_per_unit || !strcmp(unit, "bytes");
	if (tk_value_is_plain(profile, value) || !strcmp(name, "bytes"))
		return figure_has_unit ? tk_strdup(figure.text)
				       : tk_format("%s sample%s", figure.text, tk_plural(amount));
	bool counts_samples = !figure_has_unit && !strcmp(unit, "samples");
	for (size_t i = 0; i < TK_COUNT(phrases) && !counts_samples; i++) {
		// A heap's name may follow, as in "live:Java".
		size_t length = strlen(phrases[i].name);
		if (strncmp(name, phrases[i].name, length) != 0)
			continue;
		if (!name[length])
			return tk_format("%s %s", figure.text, phrases[i].words);
		if (name[length] == ':')
			return tk_format("%s %s (%s)", figure.text, phrases[i].words,
					 name + length + 1);
	}
	if (!figure_has_unit)
		return describe_count(figure.text, amount, name, unit);
	return tk_format(ends_with(name, "ed") ? "%s %s" : "%s of %s", figure.text, name);
}
