// Starts the next segment of a long recording, and joins segments again.
#include "profile/segments.h"

#include "profile/naming.h"
#include "profile/prune.h"
#include "profile/validate.h"

enum {
	// A new segment repeats only some warnings. The first are about the whole recording, and
	// the last are about processes that may still be running.
	FIRST_WARNINGS = 16,
	LAST_WARNINGS = 48,
};

struct living {
	tk_rows processes;
	tk_rows threads;
	tk_rows counters;
};

static void tk_auto_living(struct living *living)
{
	free(living->processes.items);
	free(living->threads.items);
	free(living->counters.items);
}

// The profile has not been checked yet.
static bool lives(const struct tk_profile *profile, uint32_t process)
{
	return process < profile->processes.count &&
	       profile->processes.items[process].end_ns == TK_NO_TIME;
}

static struct living find_living(const struct tk_profile *profile)
{
	struct living living = {0};
	for (uint32_t row = 0; row < profile->processes.count; row++)
		if (lives(profile, row))
			TK_PUSH(living.processes, row);
	for (uint32_t row = 0; row < profile->threads.count; row++) {
		const struct tk_thread *thread = &profile->threads.items[row];
		if (thread->end_ns == TK_NO_TIME && lives(profile, thread->process))
			TK_PUSH(living.threads, row);
	}
	for (uint32_t row = 0; row < profile->counters.count; row++)
		if (lives(profile, profile->counters.items[row].process))
			TK_PUSH(living.counters, row);
	return living;
}

static void copy_new_values(struct tk_copier *copier)
{
	const struct tk_profile *from = copier->from;
	for (size_t i = copier->to->values.count; i < from->values.count; i++) {
		const struct tk_value *value = &from->values.items[i];
		tk_profile_add_value(copier->to, tk_string(from, value->name),
				     tk_string(from, value->unit), value->ns_per_unit);
	}
}

static void copy_warning(struct tk_copier *copier, size_t row)
{
	tk_profile_warn(copier->to, "%s",
			tk_string(copier->from, copier->from->warnings.items[row]));
}

// A counter that is a level starts the new segment with its last value, however old that is.
static void continue_counter(struct tk_copier *copier, uint32_t row)
{
	tk_copy_counter(copier, row);
	const struct tk_counter *from = &copier->from->counters.items[row];
	if (from->last_cleared.time_ns && !from->cumulative)
		TK_PUSH(copier->to->counters.items[tk_remap_counter(copier, row)].points,
			{copier->to->segment_start_ns, from->last_cleared.value});
}

void tk_segment_begin(struct tk_copier *copier)
{
	const struct tk_profile *from = copier->from;
	struct tk_profile *to = copier->to;
	copier->keep_libraries_apart = true;
	tk_copy_begin(copier);
	to->format = tk_copy_string(copier, from->format);
	to->command = tk_copy_string(copier, from->command);
	to->host = tk_copy_string(copier, from->host);
	to->user = tk_copy_string(copier, from->user);
	to->start_unix_ns = from->start_unix_ns;
	to->segment_start_ns = to->duration_ns = from->duration_ns;
	to->interval_ns = from->interval_ns;
	to->default_value = from->default_value;
	copy_new_values(copier);
	for (size_t row = 0; row < from->warnings.count; row++)
		if (row < FIRST_WARNINGS || from->warnings.count - row <= LAST_WARNINGS)
			copy_warning(copier, row);

	TK_AUTO(living) struct living living = find_living(from);
	for (size_t i = 0; i < living.processes.count; i++)
		tk_copy_process(copier, living.processes.items[i]);
	for (size_t i = 0; i < living.threads.count; i++)
		tk_copy_thread(copier, living.threads.items[i], NULL);
	for (size_t i = 0; i < living.counters.count; i++)
		continue_counter(copier, living.counters.items[i]);
}

void tk_segment_copy_names(struct tk_copier *copier)
{
	const struct tk_profile *from = copier->from;
	const struct tk_naming *namings = from->namings.items;
	// Backwards, since only a frame's last run counts.
	TK_AUTO(free) bool *done = TK_NEW(bool, from->frames.rows.count);
	for (size_t end = from->namings.count, start; end; end = start) {
		for (start = end - 1; !tk_naming_starts_run(from, start);)
			start--;
		tk_frame_id bare = namings[start].bare;
		if (!copier->frames[bare.i] || done[bare.i])
			continue;
		done[bare.i] = true;
		for (size_t row = start; row < end; row++)
			TK_PUSH(copier->to->namings, {tk_copy_frame(copier, bare),
						      tk_copy_frame(copier, namings[row].named)});
	}
}

void tk_segment_joiner_release(struct tk_segment_joiner *joiner)
{
	tk_profile_destroy(joiner->whole);
	free(joiner->processes.items);
	free(joiner->threads.items);
	free(joiner->counters.items);
}

bool tk_segment_follows(const struct tk_segment_joiner *joiner, const struct tk_profile *segment)
{
	return segment->segment_start_ns && segment->segment_start_ns == joiner->end_ns &&
	       segment->start_unix_ns == joiner->whole->start_unix_ns;
}

static void continue_rows(tk_rows *copied, const tk_rows *continued)
{
	for (size_t i = 0; i < copied->count && i < continued->count; i++)
		copied->items[i] = continued->items[i];
}

// A segment repeats the threads that have ended if blocks of theirs are still live.
static void drop_repeated_threads(const struct tk_segment_joiner *joiner, struct tk_copier *copier)
{
	for (size_t row = joiner->threads.count; row < copier->from->threads.count; row++) {
		const tk_stream_samples *samples = &copier->from->threads.items[row].stream_samples;
		if (samples->count && samples->items->repeated)
			copier->to->threads.items[copier->thread_rows.items[row]].left_out = true;
	}
}

static void append(struct tk_segment_joiner *joiner, struct tk_copier *copier)
{
	const struct tk_profile *segment = copier->from;
	struct tk_profile *whole = joiner->whole;
	copy_new_values(copier);
	uint32_t values[TK_MAX_VALUES];
	for (uint32_t i = 0; i < TK_MAX_VALUES; i++)
		values[i] = i;
	tk_copy_begin(copier);
	continue_rows(&copier->process_rows, &joiner->processes);
	continue_rows(&copier->thread_rows, &joiner->threads);
	continue_rows(&copier->counter_rows, &joiner->counters);
	copier->skip_repeated = true;
	tk_copy_threads(copier, values);
	drop_repeated_threads(joiner, copier);

	for (size_t row = 0; row < segment->warnings.count; row++)
		copy_warning(copier, row);
	whole->duration_ns = TK_MAX(whole->duration_ns, segment->duration_ns);
	whole->incomplete |= segment->incomplete;
	tk_quality_add(&whole->quality, &segment->quality);
}

// `moved` is empty for the first segment, whose rows stay where they are.
static void keep_rows(tk_rows *kept, const tk_rows *living, const tk_rows *moved)
{
	kept->count = 0;
	for (size_t i = 0; i < living->count; i++)
		TK_PUSH(*kept, moved->count ? moved->items[living->items[i]] : living->items[i]);
}

// Checks the first segment only when it is needed: finishing checks a recording of one segment
// anyway.
static struct tokay_error *check_first_segment(struct tk_segment_joiner *joiner)
{
	if (!joiner->checked)
		TK_TRY(tk_profile_validate(joiner->whole, false));
	joiner->checked = true;
	return NULL;
}

struct tokay_error *tk_segment_join(struct tk_segment_joiner *joiner, struct tk_profile *taken)
{
	TK_AUTO(profile) struct tk_profile *segment = taken;
	TK_AUTO(living) struct living living = find_living(segment);
	joiner->end_ns = segment->duration_ns;
	TK_AUTO(copier) struct tk_copier copier = {.from = segment, .to = joiner->whole};
	if (joiner->whole) {
		TK_TRY(check_first_segment(joiner));
		TK_TRY(tk_profile_validate(segment, false));
		tk_profile_apply_namings(segment);
		append(joiner, &copier);
	} else {
		joiner->whole = TK_TAKE(segment);
	}
	keep_rows(&joiner->processes, &living.processes, &copier.process_rows);
	keep_rows(&joiner->threads, &living.threads, &copier.thread_rows);
	keep_rows(&joiner->counters, &living.counters, &copier.counter_rows);
	return NULL;
}

static void shift(int64_t *time_ns, int64_t by_ns)
{
	if (*time_ns != TK_NO_TIME)
		*time_ns = TK_MAX(*time_ns - by_ns, INT64_C(0));
}

// Moves the thread's times back by `by_ns`. A sample that would start before 0 is clipped but keeps
// its weight. A marker or wait keeps its length, and may start before 0.
static void shift_thread(struct tk_thread *thread, int64_t by_ns)
{
	shift(&thread->start_ns, by_ns);
	shift(&thread->end_ns, by_ns);
	struct tk_samples *samples = &thread->samples;
	for (size_t row = 0; row < samples->count; row++) {
		if (samples->duration_ns && samples->start_ns[row] < by_ns)
			shift(&samples->duration_ns[row], by_ns - samples->start_ns[row]);
		shift(&samples->start_ns[row], by_ns);
	}
	for (size_t row = 0; row < thread->markers.count; row++) {
		struct tk_marker *marker = &thread->markers.items[row];
		marker->start_ns -= by_ns;
		if (marker->end_ns != TK_NO_TIME)
			marker->end_ns -= by_ns;
	}
	for (size_t row = 0; row < thread->stream_samples.count; row++) {
		shift(&thread->stream_samples.items[row].time_ns, by_ns);
		shift(&thread->stream_samples.items[row].free_ns, by_ns);
	}
	for (size_t row = 0; row < thread->waits.count; row++) {
		struct tk_wait *wait = &thread->waits.items[row];
		wait->start_ns -= by_ns;
		if (wait->end_ns != TK_NO_TIME)
			wait->end_ns -= by_ns;
	}
}

static void start_at_zero(struct tk_profile *profile)
{
	int64_t by_ns = profile->segment_start_ns;
	profile->segment_start_ns = 0;
	profile->start_unix_ns = (int64_t)((uint64_t)profile->start_unix_ns + (uint64_t)by_ns);
	shift(&profile->duration_ns, by_ns);
	for (size_t i = 0; i < profile->processes.count; i++) {
		shift(&profile->processes.items[i].start_ns, by_ns);
		shift(&profile->processes.items[i].end_ns, by_ns);
	}
	for (size_t i = 0; i < profile->threads.count; i++)
		shift_thread(&profile->threads.items[i], by_ns);
	for (size_t i = 0; i < profile->frees.count; i++)
		shift(&profile->frees.items[i].time_ns, by_ns);
	for (size_t i = 0; i < profile->counters.count; i++)
		for (size_t row = 0; row < profile->counters.items[i].points.count; row++)
			shift(&profile->counters.items[i].points.items[row].time_ns, by_ns);
}

struct tokay_error *tk_segment_joiner_finish(struct tk_segment_joiner *joiner,
					     struct tk_profile **out)
{
	struct tk_profile *whole = joiner->whole;
	if (whole->segment_start_ns) {
		TK_TRY(check_first_segment(joiner));
		start_at_zero(whole);
	}
	bool had_bare_frames = whole->namings.count;
	TK_TRY(tk_profile_finish(whole));
	if (had_bare_frames)
		tk_profile_prune_frames(whole);
	*out = TK_TAKE(joiner->whole);
	return NULL;
}
