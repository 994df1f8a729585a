// Writes to standard output a recording whose every time is known: a thread runs, is blocked, runs,
// and idles, with two janks back to back, a short one, a marker and a counter.
#include <stdio.h>

#include "store/store.h"

#define MS 1000000L

static tk_stack_id under_main(struct tk_profile *profile, const char *name)
{
	tk_stack_id stack = TK_NO_STACK;
	for (int level = 0; level < 2; level++) {
		struct tk_func func = {tk_intern(profile, level ? name : "main"), TK_NO_LIBRARY};
		struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
		stack = tk_stacks_intern(&profile->stacks, stack,
					 tk_frames_intern(&profile->frames, frame));
	}
	return stack;
}

static void spend(struct tk_profile *profile, const char *name, enum tk_state state, int from_ms,
		  int to_ms)
{
	struct tk_samples *samples = &profile->threads.items[0].samples;
	tk_stack_id stack = under_main(profile, name);
	for (int ms = from_ms; state == TK_RUNNING && ms < to_ms; ms++)
		tk_samples_add(samples, (struct tk_sample){ms * MS, 0, stack});
	if (state == TK_RUNNING)
		return;
	size_t row = tk_samples_add(
		samples, (struct tk_sample){from_ms * MS, (to_ms - from_ms) * MS, stack, state});
	tk_samples_set_value(samples, row, 0, to_ms - from_ms);
}

static void mark(struct tk_profile *profile, const char *name, const char *text, double from_ms,
		 double to_ms)
{
	TK_PUSH(profile->threads.items[0].markers,
		{(int64_t)(from_ms * MS), (int64_t)(to_ms * MS), tk_intern(profile, name),
		 tk_intern(profile, text), under_main(profile, "work"), .category = TK_NO_CATEGORY,
		 .kind = strcmp(name, TK_JANK_NAME) ? TK_MARKER_PLAIN : TK_MARKER_JANK});
}

int main(int argc, char **argv)
{
	int idle_ms = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 600;
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	profile->interval_ns = MS;
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 7, "app"), 7, "app");
	spend(profile, "work", TK_RUNNING, 0, 100);
	spend(profile, "lock", TK_BLOCKED, 100, 300);
	spend(profile, "work", TK_RUNNING, 300, 400);
	spend(profile, "poll", TK_IDLE, 400, 400 + idle_ms);
	mark(profile, TK_JANK_NAME, "", 10.5, 70.25);
	mark(profile, TK_JANK_NAME, "", 70.25, 350);
	mark(profile, TK_JANK_NAME, "", 360, 380);
	mark(profile, "request", "GET </script>", 5, 6);
	struct tk_counter counter = {0, tk_intern(profile, "queue"), tk_intern(profile, "count")};
	TK_PUSH(counter.points, {0, 3});
	TK_PUSH(counter.points, {10 * MS, 1});
	TK_PUSH(profile->counters, counter);

	TK_AUTO(buffer) struct tk_buffer out = {0};
	return tk_profile_finish(profile) || tk_store_save(profile, TK_STORE_ZSTD, &out) ||
	       fwrite(out.data, 1, out.size, stdout) != out.size;
}
