// Works out the amount that a report's percentages are shares of.
#include "analysis/percent_base.h"

#include <math.h>

#include "profile/difference.h"

static uint32_t find_base_value(const struct tk_profile *profile, uint32_t value)
{
	const char *name = tk_string(profile, profile->values.items[value].name);
	size_t length = strlen(name);
	for (uint32_t i = 0; i < profile->values.count; i++) {
		const char *other = tk_string(profile, profile->values.items[i].name);
		if (!strncmp(other, name, length) && !strcmp(other + length, TK_BASE_SUFFIX))
			return i;
	}
	return TK_NONE;
}

static double total_of_base(const struct tk_selection *selection)
{
	struct tk_selection base = *selection;
	base.value = find_base_value(base.profile, selection->value);
	if (base.value == TK_NONE)
		return 0;
	double weights[TK_STATE_COUNT] = {0}, total = 0;
	for (uint32_t thread = 0; thread < base.profile->threads.count; thread++)
		tk_selection_add_states(&base, thread, weights);
	for (int state = 0; state < TK_STATE_COUNT; state++)
		total += base.states >> state & 1 ? weights[state] : 0;
	return total;
}

double tk_percent_base(const struct tk_result *result)
{
	double total = total_of_base(result->selection);
	if (total > 0)
		return total;
	total = 0;
	for (size_t i = 0; i < result->leaf_count; i++)
		total += fabs(result->leaves[i].weight);
	return total;
}
