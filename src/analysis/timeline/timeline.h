// Lays samples out in time: how long each one lasts, and which of them touch a stretch of time.
#pragma once

#include "analysis/selection.h"

// The profile must outlive it.
struct tk_timeline {
	const struct tk_profile *profile;
	uint32_t value;     // The value that measures time; TK_NONE if samples are just counted.
	double ns_per_unit; // Of that value, or of one sample.
	// In a wall-clock profile, the value that gives the thread's CPU time since its last
	// sample; otherwise TK_NONE.
	uint32_t cpu_value;
	// For each thread, once needed: the latest end of any sample up to each block of rows.
	int64_t **latest_end_ns;
};

struct tk_timeline *tk_timeline_create(const struct tk_profile *profile);
void tk_timeline_destroy(struct tk_timeline *timeline);
TK_DEFINE_AUTO(timeline, struct tk_timeline)

// The time that a sample stands for.
TK_INLINE double tk_timeline_weight_ns(const struct tk_timeline *timeline,
				       const struct tk_samples *samples, size_t row)
{
	double amount =
		timeline->value == TK_NONE ? 1 : tk_sample_value(samples, row, timeline->value);
	return amount > 0 ? amount * timeline->ns_per_unit : 0;
}

// Whether the sample's time is a small part of its duration, as with "(unsampled)". Such a sample
// says little about any one moment.
TK_INLINE bool tk_timeline_is_sparse(const struct tk_timeline *timeline,
				     const struct tk_samples *samples, size_t row)
{
	return 4 * tk_timeline_weight_ns(timeline, samples, row) <
	       (double)tk_sample_duration_ns(samples, row);
}

// Whether the samples are all running, and each stands for `ns_per_unit`.
TK_INLINE bool tk_timeline_is_uniform(const struct tk_timeline *timeline,
				      const struct tk_samples *samples)
{
	return !samples->state && (timeline->value == TK_NONE || !samples->values[timeline->value]);
}

// An upper bound on how long a point sample is drawn, where tk_timeline_is_uniform() holds.
TK_INLINE int64_t tk_timeline_longest_point_ns(const struct tk_timeline *timeline)
{
	return (int64_t)TK_MIN(2 * timeline->ns_per_unit + 1, (double)TK_MAX_TIME_NS);
}

// Adds a thread's time in each state. Unlike tk_thread_totals(), it takes the sampling interval for
// a sample's time if no value is a time.
void tk_timeline_add_states(const struct tk_timeline *timeline, uint32_t thread,
			    double ns[TK_STATE_COUNT]);

// The time at which a sample's drawing ends, which is always past its start. A point sample is
// drawn for the time that it stands for, or up to the next sample if that is within a factor of
// two, so that a timer's jitter leaves no holes.
int64_t tk_timeline_end_ns(const struct tk_timeline *timeline, const struct tk_samples *samples,
			   size_t row);

// No sample before this row lasts until `time_ns`.
size_t tk_timeline_first_row(struct tk_timeline *timeline, uint32_t thread, int64_t time_ns);

// Where a piece is drawn: a wait as it was clipped, a point whole.
struct tk_span tk_timeline_span(const struct tk_timeline *timeline,
				const struct tk_samples *samples, const struct tk_piece *piece);

// The selection's pieces of one thread, less most of those that do not touch `span`.
struct tk_pieces tk_timeline_pieces(struct tk_timeline *timeline,
				    const struct tk_selection *selection, uint32_t thread,
				    struct tk_span span);

struct tk_moment {
	uint32_t thread;
	size_t row;
	struct tk_span span; // For a wait that was recorded in several samples, the whole wait.
};

// The sample of these threads that is nearest to a time, and no further than `within_ns`. A running
// one is preferred to any other, and a sparse one comes last.
bool tk_timeline_moment(struct tk_timeline *timeline, const uint32_t *threads, size_t count,
			int64_t time_ns, int64_t within_ns, struct tk_moment *out);
