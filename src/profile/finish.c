// Turns the rows that a producer appended into a profile that queries can rely on.
#include "profile/categories.h"
#include "profile/idle.h"
#include "profile/naming.h"
#include "profile/profile.h"
#include "profile/summed.h"
#include "profile/syscall_frames.h"
#include "profile/v8_pauses.h"
#include "profile/validate.h"

static void choose_default_category(struct tk_profile *profile)
{
	tk_string_id grey = tk_intern(profile, "grey");
	size_t row = 0;
	while (row < profile->categories.count && profile->categories.items[row].color.i != grey.i)
		row++;
	if (row == TK_NO_CATEGORY)
		row = 0;
	else if (row == profile->categories.count)
		TK_PUSH(profile->categories, {.name = tk_intern(profile, "Other"), .color = grey});
	profile->default_category = (uint8_t)row;
}

enum {
	STACK_TRUNCATED = 1,
	STACK_UNNAMED = 2,
};

// What is wrong with each stack, or NULL if nothing is wrong with any.
static uint8_t *find_faults(const struct tk_profile *profile)
{
	tk_string_id truncated;
	if (!tk_strings_find(&profile->strings, TK_TRUNCATED_NAME, &truncated))
		truncated.i = TK_NONE;

	// The stack table is far longer than the frame table, so look at each frame just once.
	TK_AUTO(free) uint8_t *of_frame = TK_NEW(uint8_t, profile->frames.rows.count);
	uint8_t any_fault = 0;
	for (uint32_t row = 0; row < profile->frames.rows.count; row++) {
		const struct tk_func *func =
			tk_func(profile, tk_frame(profile, (tk_frame_id){row})->func);
		any_fault |= of_frame[row] = (func->name.i == truncated.i ? STACK_TRUNCATED : 0) |
					     (func->flags & TK_FUNC_UNNAMED ? STACK_UNNAMED : 0);
	}

	struct tk_stack_table stacks = profile->stacks;
	uint8_t *faults = any_fault ? TK_NEW(uint8_t, stacks.count) : NULL;
	for (uint32_t row = 0; faults && row < stacks.count; row++) {
		uint32_t parent = stacks.parent[row].i;
		faults[row] =
			of_frame[stacks.frame[row].i] | (parent == TK_NONE ? 0 : faults[parent]);
	}
	return faults;
}

static void count_faults(struct tk_profile *profile, const struct tk_thread *thread,
			 const uint8_t *faults)
{
	const struct tk_samples *samples = &thread->samples;
	const double *counts = tk_summed_counts(profile, thread);
	for (size_t row = 0; faults && row < samples->count; row++) {
		if (samples->stack[row].i == TK_NONE)
			continue;
		uint8_t fault = faults[samples->stack[row].i];
		uint64_t count = tk_summed_count(counts, samples, row);
		profile->quality.truncated += fault & STACK_TRUNCATED ? count : 0;
		profile->quality.unnamed += fault & STACK_UNNAMED ? count : 0;
	}
}

// By start, and a marker before those that it contains.
static int compare_markers(const void *a, const void *b)
{
	const struct tk_marker *x = a, *y = b;
	if (x->start_ns != y->start_ns)
		return x->start_ns < y->start_ns ? -1 : 1;
	return (x->end_ns < y->end_ns) - (x->end_ns > y->end_ns);
}

static int compare_points(const void *a, const void *b)
{
	const struct tk_counter_point *x = a, *y = b;
	return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}

static void sort_if_needed(void *items, size_t count, size_t size,
			   int (*compare)(const void *, const void *))
{
	for (size_t i = 1; i < count; i++) {
		if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
			qsort(items, count, size, compare);
			return;
		}
	}
}

// Returns the time of the thread's last event.
static int64_t settle_thread(const struct tk_profile *profile, struct tk_thread *thread)
{
	struct tk_samples *samples = &thread->samples;
	sort_if_needed(thread->markers.items, thread->markers.count, sizeof(struct tk_marker),
		       compare_markers);

	int64_t last_ns = TK_MAX(thread->start_ns, thread->end_ns);
	if (samples->count)
		last_ns = TK_MAX(last_ns, samples->start_ns[samples->count - 1]);
	for (size_t row = 0; samples->duration_ns && row < samples->count; row++)
		last_ns = TK_MAX(last_ns, samples->start_ns[row] + samples->duration_ns[row]);
	for (size_t row = 0; row < thread->markers.count; row++) {
		struct tk_marker *marker = &thread->markers.items[row];
		if (marker->category == TK_NO_CATEGORY)
			marker->category = profile->default_category;
		last_ns = TK_MAX(last_ns,
				 marker->end_ns == TK_NO_TIME ? marker->start_ns : marker->end_ns);
	}
	return last_ns;
}

static void close_lifetimes(struct tk_profile *profile)
{
	// Threads take their process's end, so without this, finishing again would extend the
	// duration.
	for (size_t i = 0; i < profile->processes.count; i++)
		profile->duration_ns =
			TK_MAX(profile->duration_ns, profile->processes.items[i].end_ns);
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.items[i].end_ns == TK_NO_TIME)
			profile->processes.items[i].end_ns = profile->duration_ns;
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		if (thread->end_ns == TK_NO_TIME)
			thread->end_ns = TK_MAX(thread->start_ns,
						profile->processes.items[thread->process].end_ns);
	}
}

static void remove_threads_left_out(struct tk_profile *profile)
{
	size_t kept = 0, count = profile->threads.count;
	TK_AUTO(free) uint32_t *moved = TK_NEW(uint32_t, count);
	for (size_t i = 0; i < count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		moved[i] = thread->left_out ? TK_NONE : (uint32_t)kept;
		if (thread->left_out)
			tk_thread_clear_events(thread);
		else
			profile->threads.items[kept++] = *thread;
	}
	profile->threads.count = kept;
	if (kept < count)
		tk_profile_move_wakers(profile, moved);
}

struct tokay_error *tk_profile_finish(struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->threads.count; i++)
		tk_samples_sort(&profile->threads.items[i].samples);
	TK_TRY(tk_profile_validate(profile, true));
	if (!profile->values.count)
		tk_profile_add_value(profile, "samples", "samples", (double)profile->interval_ns);
	remove_threads_left_out(profile);
	bool newly_named = profile->namings.count;
	tk_profile_apply_namings(profile);
	if (newly_named)
		tk_profile_fold_syscall_helpers(profile);
	tk_profile_find_idle(profile, newly_named);
	if (newly_named)
		tk_profile_estimate_v8_pauses(profile);
	tk_index_release(&profile->stacks.index);
	choose_default_category(profile);
	tk_profile_categorize_stacks(profile);
	tk_profile_finish_streams(profile, newly_named);

	TK_AUTO(free) uint8_t *faults = find_faults(profile);
	profile->quality.truncated = profile->quality.unnamed = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		profile->duration_ns = TK_MAX(profile->duration_ns, settle_thread(profile, thread));
		count_faults(profile, thread, faults);
	}
	for (size_t i = 0; i < profile->counters.count; i++) {
		struct tk_counter *counter = &profile->counters.items[i];
		sort_if_needed(counter->points.items, counter->points.count,
			       sizeof(struct tk_counter_point), compare_points);
	}
	close_lifetimes(profile);
	tk_profile_settle_waits(profile);
	return NULL;
}
