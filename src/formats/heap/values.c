// The values and stacks of heap profiles.
#include "formats/heap/values.h"

#include <math.h>

static const struct {
	const char *name;
	const char *unit;
} values[TK_HEAP_VALUE_COUNT] = {
	[TK_HEAP_ALLOCATED] = {"allocated", "bytes"},
	[TK_HEAP_ALLOCATIONS] = {"allocations", "count"},
	[TK_HEAP_LIVE] = {"live", "bytes"},
	[TK_HEAP_PEAK] = {"peak", "bytes"},
};

void tk_heap_add_values(struct tk_profile *profile, const struct tk_heap_amounts *held,
			enum tk_heap_value shown)
{
	profile->timeless = true;
	for (enum tk_heap_value i = 0; i < TK_HEAP_VALUE_COUNT; i++) {
		if (isnan(held->of[i]))
			continue;
		uint32_t value = tk_profile_add_value(profile, values[i].name, values[i].unit, 0);
		if (i == shown)
			profile->default_value = value;
	}
}

void tk_heap_add_sample(struct tk_profile *profile, uint32_t thread, tk_stack_id stack,
			const struct tk_heap_amounts *amounts)
{
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	size_t row = tk_samples_add(samples, (struct tk_sample){.stack = stack});
	for (uint32_t i = 0, value = 0; i < TK_HEAP_VALUE_COUNT; i++)
		if (!isnan(amounts->of[i]))
			tk_samples_set_value(samples, row, value++, amounts->of[i]);
}

// An allocator's library also wraps other calls, such as pthread_create, so only its frames at the
// inner end of the stack are the allocator's.
tk_stack_id tk_heap_stack(struct tk_profile *profile, const struct tk_heap_frame *frames,
			  size_t count)
{
	size_t first = 0;
	for (size_t i = 0; i < count; i++)
		if (frames[i].in_allocator_function ||
		    (frames[i].in_allocator_library && first == i))
			first = i + 1;
	if (!count)
		return tk_stacks_intern(&profile->stacks, TK_NO_STACK,
					tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	tk_stack_id stack = TK_NO_STACK;
	for (size_t i = count; i > TK_MIN(first, count - 1); i--)
		stack = tk_stacks_intern(&profile->stacks, stack, frames[i - 1].frame);
	return stack;
}
