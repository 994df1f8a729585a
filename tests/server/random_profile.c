// A seeded profile with some of everything that the viewer shows.
#include "random_profile.h"

#include "base/hash.h"

enum {
	MS = 1000000,
	STACKS = 150,
	SAMPLES = 700,
	MARKERS = 60,
};

static const char *const function_names[] = {
	"main", "parse", "lex", "draw", "wait", "a;b", "<script>alert(1)</script>", "f<T>(\"q\")\n",
};
static const char *const thread_names[] = {"main", "worker#1", "worker#2", "io", "asleep"};
static const char *const marker_names[] = {"request", "Paint", "gc", TK_JANK_NAME};

uint32_t random_below(uint64_t *state, uint32_t limit)
{
	*state += 0x9e3779b97f4a7c15;
	return (uint32_t)(tk_hash_u64(*state) % limit);
}

static void add_stacks(struct tk_profile *profile, uint64_t *seed, const char *source)
{
	tk_profile_category(profile, "Other", "grey");
	tk_profile_category(profile, "Layout", "purple");
	tk_profile_category(profile, "Network", "blue");
	tk_string_id name = tk_intern(profile, "libapp.so");
	tk_library_id library =
		tk_libraries_add(&profile->libraries, (struct tk_library){name, name});
	for (uint32_t i = 0; i < STACKS; i++) {
		uint32_t which = i ? random_below(seed, TK_COUNT(function_names)) : 0;
		struct tk_func func = {.name = tk_intern(profile, function_names[which]),
				       .library = library,
				       .file = tk_intern(profile, source),
				       .line = 1 + 3 * which};
		struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
		frame.line = func.line + random_below(seed, 3);
		frame.category = (uint8_t)(which % 3);
		tk_stack_id parent = {i ? random_below(seed, i) : TK_NONE};
		tk_stacks_add(&profile->stacks, parent, tk_frames_intern(&profile->frames, frame));
	}
}

// Points a jittered millisecond apart, with waits and gaps between them.
static void add_samples(struct tk_thread *thread, uint64_t *seed, bool waits)
{
	int64_t time_ns = random_below(seed, 20 * MS);
	struct tk_sample sample = {0};
	for (int i = 0; i < SAMPLES; i++) {
		sample = (struct tk_sample){.start_ns = time_ns, .stack = sample.stack};
		if (random_below(seed, 2))
			sample.stack.i =
				random_below(seed, 50) ? random_below(seed, STACKS) : TK_NONE;
		if (waits && !random_below(seed, 12)) {
			sample.state = TK_READY + random_below(seed, 3);
			sample.duration_ns = 1 + random_below(seed, 40 * MS);
		}
		size_t row = tk_samples_add(&thread->samples, sample);
		if (sample.duration_ns)
			tk_samples_set_value(&thread->samples, row, 0,
					     (double)sample.duration_ns / MS);
		time_ns +=
			sample.duration_ns ? sample.duration_ns : MS + random_below(seed, MS / 5);
		time_ns += random_below(seed, 60) ? 0 : 30 * MS;
	}
}

static void add_markers(struct tk_profile *profile, struct tk_thread *thread, uint64_t *seed)
{
	for (int i = 0; i < MARKERS; i++) {
		uint32_t which = random_below(seed, TK_COUNT(marker_names));
		TK_AUTO(free) char *text = tk_format("item %u", random_below(seed, 5));
		struct tk_marker marker = {.start_ns = random_below(seed, 1200 * MS),
					   .end_ns = TK_NO_TIME,
					   .name = tk_intern(profile, marker_names[which]),
					   .text = tk_intern(profile, text),
					   .stack = {which ? TK_NONE : random_below(seed, STACKS)},
					   .first_field = (uint32_t)thread->fields.count,
					   .category = (uint8_t)(which % 2)};
		if (!strcmp(marker_names[which], TK_JANK_NAME))
			marker.kind = TK_MARKER_JANK;
		if (random_below(seed, 4))
			marker.end_ns = marker.start_ns + 1 + random_below(seed, 90 * MS);
		if (!which) {
			TK_PUSH(thread->fields,
				{.key = tk_intern(profile, "flow"),
				 .type = random_below(seed, 4) ? TK_FIELD_FLOW : TK_FIELD_FLOW_END,
				 .integer = random_below(seed, 3)});
			TK_PUSH(thread->fields, {.key = tk_intern(profile, "size"),
						 .type = TK_FIELD_BYTES,
						 .integer = 1000 + random_below(seed, 3)});
			marker.field_count = 2;
		}
		TK_PUSH(thread->markers, marker);
	}
}

static void add_counter(struct tk_profile *profile, uint64_t *seed, bool cumulative)
{
	struct tk_counter counter = {.name = tk_intern(profile, cumulative ? "Read" : "Memory"),
				     .unit = tk_intern(profile, "bytes"),
				     .cumulative = cumulative};
	struct tk_counter_point point = {.time_ns = 50 * MS};
	for (int i = 0; i < 80; i++) {
		point.time_ns += 1 + random_below(seed, 20 * MS);
		point.value = (cumulative ? point.value : 0) + random_below(seed, 5000);
		TK_PUSH(counter.points, point);
	}
	TK_PUSH(profile->counters, counter);
}

struct tk_profile *random_profile(unsigned seed, const char *source)
{
	uint64_t state = seed;
	struct tk_profile *profile = tk_profile_create();
	profile->interval_ns = MS;
	tk_profile_add_value(profile, "samples", "samples", MS);
	add_stacks(profile, &state, source);
	uint32_t process = tk_profile_add_process(profile, 100, "app");
	for (uint32_t i = 0; i < TK_COUNT(thread_names); i++) {
		tk_profile_add_thread(profile, process, 100 + i, thread_names[i]);
		struct tk_thread *thread = &profile->threads.items[i];
		thread->main = !i;
		thread->pool = tk_intern(profile, i == 1 || i == 2 ? "worker" : "");
		if (i + 1 == TK_COUNT(thread_names))
			break;
		add_samples(thread, &state, i != 3);
		add_markers(profile, thread, &state);
	}
	add_counter(profile, &state, false);
	add_counter(profile, &state, true);
	if (tk_profile_finish(profile))
		abort();
	return profile;
}
