// Estimates the pauses of V8's garbage collector from samples.
#include "profile/v8_pauses.h"

#include "base/prefix.h"

#define CATEGORY "GC"

// A later one says more than an earlier one.
enum pause {
	NO_PAUSE,
	SOME_PAUSE,
	SCAVENGE,
	MARK_COMPACT,
};

static const struct {
	const char *function; // The start of its mangled name.
	const char *text;
} pauses[] = {
	[SOME_PAUSE] = {"_ZN2v88internal4Heap14CollectGarbageE", "estimated from samples"},
	[SCAVENGE] = {"_ZN2v88internal18ScavengerCollector14CollectGarbageE",
		      "Scavenge, estimated from samples"},
	[MARK_COMPACT] = {"_ZN2v88internal20MarkCompactCollector14CollectGarbageE",
			  "Mark-Compact, estimated from samples"},
};

// The pause that each stack is in, or NULL if the profile has no collector. Free it.
static uint8_t *classify_stacks(const struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *of_func = TK_NEW(uint8_t, profile->funcs.rows.count);
	bool has_any = false;
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		const char *name = tk_string(profile, profile->funcs.rows.items[i].name);
		for (size_t pause = SOME_PAUSE; pause < TK_COUNT(pauses); pause++)
			if (tk_starts_with(name, pauses[pause].function))
				of_func[i] = (uint8_t)pause;
		has_any |= of_func[i];
	}
	uint8_t *of_stack = has_any ? TK_NEW(uint8_t, profile->stacks.count) : NULL;
	for (uint32_t i = 0; has_any && i < profile->stacks.count; i++) {
		tk_stack_id parent = profile->stacks.parent[i];
		uint8_t own = of_func[tk_stack_frame(profile, (tk_stack_id){i})->func.i];
		of_stack[i] = parent.i == TK_NONE ? own : TK_MAX(own, of_stack[parent.i]);
	}
	return of_stack;
}

static bool has_gc_markers(const struct tk_profile *profile, const struct tk_thread *thread)
{
	for (size_t i = 0; i < thread->markers.count; i++) {
		uint8_t category = thread->markers.items[i].category;
		if (category < profile->categories.count &&
		    !strcmp(tk_string(profile, profile->categories.items[category].name), CATEGORY))
			return true;
	}
	return false;
}

static enum pause pause_at(const uint8_t *of_stack, const struct tk_samples *samples, size_t row)
{
	bool has_stack = row < samples->count && samples->stack[row].i != TK_NONE;
	return has_stack ? of_stack[samples->stack[row].i] : NO_PAUSE;
}

static void mark_thread(struct tk_profile *profile, struct tk_thread *thread,
			const uint8_t *of_stack)
{
	const struct tk_samples *samples = &thread->samples;
	for (size_t row = 0; row < samples->count; row++) {
		int64_t start_ns = samples->start_ns[row], end_ns = start_ns;
		enum pause pause = NO_PAUSE;
		for (; pause_at(of_stack, samples, row); row++) {
			pause = TK_MAX(pause, pause_at(of_stack, samples, row));
			end_ns = TK_MAX(end_ns, samples->start_ns[row] +
							tk_sample_duration_ns(samples, row));
		}
		if (end_ns > start_ns)
			TK_PUSH(thread->markers,
				{.start_ns = start_ns,
				 .end_ns = end_ns,
				 .name = tk_intern(profile, "GC pause"),
				 .text = tk_intern(profile, pauses[pause].text),
				 .stack = TK_NO_STACK,
				 .first_field = (uint32_t)thread->fields.count,
				 .category = tk_profile_category(profile, CATEGORY, "orange")});
	}
}

void tk_profile_estimate_v8_pauses(struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *of_stack = classify_stacks(profile);
	for (size_t i = 0; of_stack && i < profile->threads.count; i++)
		if (!has_gc_markers(profile, &profile->threads.items[i]))
			mark_thread(profile, &profile->threads.items[i], of_stack);
}
