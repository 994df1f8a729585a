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

static void add_marker(struct tk_profile *profile, struct tk_thread *thread, enum pause pause,
		       int64_t start_ns, int64_t end_ns)
{
	if (pause && end_ns > start_ns)
		TK_PUSH(thread->markers,
			{.start_ns = start_ns,
			 .end_ns = end_ns,
			 .name = tk_intern(profile, "GC pause"),
			 .text = tk_intern(profile, pauses[pause].text),
			 .stack = TK_NO_STACK,
			 .first_field = (uint32_t)thread->fields.count,
			 .category = tk_profile_category(profile, CATEGORY, "orange")});
}

// Only running samples have exact times. Time off the CPU may be spread over a span that is far
// longer than the pause, so it can only show that the thread has left the collector to wait
// elsewhere.
static void mark_thread(struct tk_profile *profile, struct tk_thread *thread,
			const uint8_t *of_stack)
{
	const struct tk_samples *samples = &thread->samples;
	enum pause pause = NO_PAUSE;
	int64_t start_ns = 0, end_ns = 0;
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		enum pause own = sample.stack.i == TK_NONE ? NO_PAUSE : of_stack[sample.stack.i];
		if (sample.state == TK_READY || (sample.state != TK_RUNNING && own))
			continue;
		if (!own)
			add_marker(profile, thread, pause, start_ns, end_ns);
		if (!pause)
			start_ns = sample.start_ns;
		end_ns = sample.start_ns + TK_MAX(sample.duration_ns, profile->interval_ns);
		pause = own ? TK_MAX(pause, own) : NO_PAUSE;
	}
	add_marker(profile, thread, pause, start_ns, end_ns);
}

void tk_profile_estimate_v8_pauses(struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *of_stack = classify_stacks(profile);
	for (size_t i = 0; of_stack && i < profile->threads.count; i++)
		if (!has_gc_markers(profile, &profile->threads.items[i]))
			mark_thread(profile, &profile->threads.items[i], of_stack);
}
