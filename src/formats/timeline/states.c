// Reads thread states from categories.
#include "formats/timeline/states.h"

const char *const tk_state_categories[TK_STATE_COUNT] = {
	[TK_READY] = "Ready",
	[TK_BLOCKED] = "Blocked",
	[TK_IDLE] = "Idle",
};

enum {
	CALLERS_STATE = UINT8_MAX,
};

static enum tk_state state_of_category(const struct tk_profile *profile, size_t category)
{
	const char *name = tk_string(profile, profile->categories.items[category].name);
	for (enum tk_state state = TK_READY; state <= TK_IDLE; state++)
		if (!strcmp(name, tk_state_categories[state]))
			return state;
	return TK_RUNNING;
}

// NULL if every frame is running.
static uint8_t *states_of_frames(const struct tk_profile *profile)
{
	uint8_t of_category[TK_NO_CATEGORY + 1] = {[TK_NO_CATEGORY] = CALLERS_STATE};
	for (size_t i = 0; i < profile->categories.count; i++)
		of_category[i] = (uint8_t)state_of_category(profile, i);
	TK_AUTO(free) uint8_t *states = TK_NEW(uint8_t, profile->frames.rows.count);
	bool waits = false;
	for (size_t i = 0; i < profile->frames.rows.count; i++) {
		states[i] = of_category[profile->frames.rows.items[i].category];
		waits |= states[i] != TK_RUNNING && states[i] != CALLERS_STATE;
	}
	return waits ? TK_TAKE(states) : NULL;
}

void tk_states_from_categories(struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *of_frame = states_of_frames(profile);
	if (!of_frame)
		return;
	const struct tk_stack_table *stacks = &profile->stacks;
	TK_AUTO(free) uint8_t *of_stack = TK_NEW(uint8_t, stacks->count);
	for (uint32_t row = 0; row < stacks->count; row++) {
		uint32_t parent = stacks->parent[row].i;
		of_stack[row] = of_frame[stacks->frame[row].i];
		if (of_stack[row] == CALLERS_STATE)
			of_stack[row] = parent == TK_NONE ? TK_RUNNING : of_stack[parent];
	}
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			if (samples->stack[row].i != TK_NONE)
				tk_samples_set_state(samples, row, of_stack[samples->stack[row].i]);
	}
}
