// Older recordings marked janks, loop calls and summed processes by special names. This sets the
// fields that now say so.
#include "store/upgrade.h"

#include "profile/loop_calls.h"
#include "profile/summed.h"

// TK_NONE, which is no string, if the profile lacks the text.
static uint32_t find_string(const struct tk_profile *profile, const char *text)
{
	tk_string_id id;
	return tk_strings_find(&profile->strings, text, &id) ? id.i : TK_NONE;
}

// Whether a marker named "Jank" is one that tokay found. Only exports hold those, and an export has
// no namings. Such a marker has nothing but its name and times.
static bool looks_derived(const struct tk_profile *profile, const struct tk_marker *marker)
{
	return !profile->namings.count && marker->end_ns != TK_NO_TIME && !marker->text.i &&
	       marker->stack.i == TK_NONE && !marker->field_count;
}

void tk_store_upgrade(struct tk_profile *segment)
{
	if (segment->has_kinds)
		return;
	segment->has_kinds = true;
	uint32_t sums = find_string(segment, TK_SUMS_SAMPLER),
		 jank = find_string(segment, TK_JANK_NAME);
	uint32_t loop_calls = find_string(segment, TK_LOOP_CALLS_NAME);
	for (size_t i = 0; i < segment->processes.count; i++)
		segment->processes.items[i].summed = segment->processes.items[i].sampler.i == sums;
	for (size_t t = 0; t < segment->threads.count; t++) {
		struct tk_thread *thread = &segment->threads.items[t];
		for (size_t i = 0; i < thread->markers.count; i++) {
			struct tk_marker *marker = &thread->markers.items[i];
			if (marker->name.i == loop_calls)
				marker->kind = TK_MARKER_LOOP_CALLS;
			else if (marker->name.i == jank && looks_derived(segment, marker))
				marker->kind = TK_MARKER_JANK;
		}
	}
}
