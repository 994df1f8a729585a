// Lays samples out in time.
#include "analysis/timeline/timeline.h"

#include "base/search.h"

enum {
	BLOCK_ROWS = 256,
	ASSUMED_INTERVAL_NS = 1000000,
};

static uint32_t find_cpu_value(const struct tk_profile *profile, uint32_t time_value)
{
	for (uint32_t i = 0; i < profile->values.count; i++) {
		const struct tk_value *value = &profile->values.items[i];
		if (i != time_value && value->ns_per_unit == 1 &&
		    !strcmp(tk_string(profile, value->name), "cpu"))
			return i;
	}
	return TK_NONE;
}

struct tk_timeline *tk_timeline_create(const struct tk_profile *profile)
{
	struct tk_timeline *timeline = TK_NEW(struct tk_timeline, 1);
	timeline->profile = profile;
	timeline->value = TK_NONE;
	timeline->ns_per_unit =
		(double)(profile->interval_ns > 0 ? profile->interval_ns : ASSUMED_INTERVAL_NS);
	for (uint32_t i = 0; i < profile->values.count; i++) {
		double ns_per_unit = profile->values.items[i].ns_per_unit;
		if (ns_per_unit > 0 &&
		    (timeline->value == TK_NONE || i == profile->default_value)) {
			timeline->value = i;
			timeline->ns_per_unit = ns_per_unit;
		}
	}
	timeline->cpu_value = find_cpu_value(profile, timeline->value);
	timeline->latest_end_ns = TK_NEW(int64_t *, profile->threads.count);
	return timeline;
}

void tk_timeline_destroy(struct tk_timeline *timeline)
{
	if (!timeline)
		return;
	for (size_t i = 0; i < timeline->profile->threads.count; i++)
		free(timeline->latest_end_ns[i]);
	free(timeline->latest_end_ns);
	free(timeline);
}

void tk_timeline_add_states(const struct tk_timeline *timeline, uint32_t thread,
			    double ns[TK_STATE_COUNT])
{
	const struct tk_samples *samples = &timeline->profile->threads.items[thread].samples;
	if (tk_timeline_is_uniform(timeline, samples)) {
		ns[TK_RUNNING] += (double)samples->count * timeline->ns_per_unit;
		return;
	}
	for (size_t row = 0; row < samples->count; row++)
		ns[tk_sample_state(samples, row)] += tk_timeline_weight_ns(timeline, samples, row);
}

int64_t tk_timeline_end_ns(const struct tk_timeline *timeline, const struct tk_samples *samples,
			   size_t row)
{
	int64_t start_ns = samples->start_ns[row];
	int64_t duration_ns = tk_sample_duration_ns(samples, row);
	if (duration_ns)
		return start_ns + duration_ns;

	double weight_ns = tk_timeline_weight_ns(timeline, samples, row);
	if (row + 1 < samples->count) {
		int64_t gap_ns = samples->start_ns[row + 1] - start_ns;
		if ((double)gap_ns > weight_ns / 2 && (double)gap_ns < weight_ns * 2)
			return start_ns + gap_ns;
	}
	return start_ns + TK_MAX((int64_t)TK_MIN(weight_ns, (double)TK_MAX_TIME_NS), (int64_t)1);
}

static int64_t *find_latest_ends(const struct tk_timeline *timeline,
				 const struct tk_samples *samples)
{
	int64_t *latest_end_ns = TK_NEW(int64_t, samples->count / BLOCK_ROWS + 1);
	int64_t latest_ns = INT64_MIN;
	for (size_t row = 0; row < samples->count; row++) {
		latest_ns = TK_MAX(latest_ns, tk_timeline_end_ns(timeline, samples, row));
		latest_end_ns[row / BLOCK_ROWS] = latest_ns;
	}
	return latest_end_ns;
}

size_t tk_timeline_first_row(struct tk_timeline *timeline, uint32_t thread, int64_t time_ns)
{
	const struct tk_samples *samples = &timeline->profile->threads.items[thread].samples;
	if (samples->count <= BLOCK_ROWS || time_ns <= samples->start_ns[BLOCK_ROWS])
		return 0;
	if (!samples->duration_ns && tk_timeline_is_uniform(timeline, samples))
		return tk_samples_first_from(samples,
					     time_ns - tk_timeline_longest_point_ns(timeline));
	if (!timeline->latest_end_ns[thread])
		timeline->latest_end_ns[thread] = find_latest_ends(timeline, samples);

	const int64_t *latest_end_ns = timeline->latest_end_ns[thread];
	return BLOCK_ROWS *
	       TK_LOWER_BOUND(i, samples->count / BLOCK_ROWS, latest_end_ns[i] < time_ns);
}

struct tk_span tk_timeline_span(const struct tk_timeline *timeline,
				const struct tk_samples *samples, const struct tk_piece *piece)
{
	int64_t start_ns = piece->sample.start_ns;
	if (piece->sample.duration_ns)
		return (struct tk_span){start_ns, start_ns + piece->sample.duration_ns};
	return (struct tk_span){start_ns, tk_timeline_end_ns(timeline, samples, piece->row)};
}

struct tk_pieces tk_timeline_pieces(struct tk_timeline *timeline,
				    const struct tk_selection *selection, uint32_t thread,
				    struct tk_span span)
{
	struct tk_pieces pieces = tk_selection_pieces(selection, thread);
	if (pieces.row >= pieces.end_row)
		return pieces;
	pieces.end_row = TK_MIN(pieces.end_row, tk_samples_first_from(pieces.samples, span.end_ns));
	pieces.row = TK_MAX(pieces.row, tk_timeline_first_row(timeline, thread, span.start_ns));
	pieces.row = TK_MIN(pieces.row, pieces.end_row);
	return pieces;
}

static bool same_wait(const struct tk_samples *samples, size_t row, size_t other)
{
	return samples->stack[row].i == samples->stack[other].i &&
	       tk_sample_state(samples, row) == tk_sample_state(samples, other) &&
	       tk_sample_duration_ns(samples, other);
}

// A recorder writes a long wait in parts, so that the file is never far behind. The whole wait is
// the run of rows with one stack and state that follow each other with no gap.
static struct tk_span whole_wait(const struct tk_timeline *timeline,
				 const struct tk_samples *samples, size_t row, struct tk_span span)
{
	for (size_t at = row; at--;) {
		if (tk_timeline_is_sparse(timeline, samples, at))
			continue;
		if (!same_wait(samples, row, at) ||
		    tk_timeline_end_ns(timeline, samples, at) < span.start_ns)
			break;
		span.start_ns = samples->start_ns[at];
	}
	for (size_t at = row + 1; at < samples->count; at++) {
		if (tk_timeline_is_sparse(timeline, samples, at))
			continue;
		if (!same_wait(samples, row, at) || samples->start_ns[at] > span.end_ns)
			break;
		span.end_ns = TK_MAX(span.end_ns, tk_timeline_end_ns(timeline, samples, at));
	}
	return span;
}

bool tk_timeline_moment(struct tk_timeline *timeline, const uint32_t *threads, size_t count,
			int64_t time_ns, int64_t within_ns, struct tk_moment *out)
{
	int64_t best = INT64_MAX;
	for (size_t i = 0; i < count; i++) {
		const struct tk_samples *samples =
			&timeline->profile->threads.items[threads[i]].samples;
		size_t row = tk_timeline_first_row(timeline, threads[i], time_ns - within_ns);
		size_t end_row = tk_samples_first_from(samples, time_ns + within_ns + 1);
		for (; row < end_row; row++) {
			struct tk_span span = {samples->start_ns[row],
					       tk_timeline_end_ns(timeline, samples, row)};
			int64_t distance_ns = time_ns < span.start_ns ? span.start_ns - time_ns
					      : time_ns < span.end_ns ? 0
								      : time_ns - span.end_ns + 1;
			bool running = tk_sample_state(samples, row) == TK_RUNNING;
			int tier = tk_timeline_is_sparse(timeline, samples, row) ? 2 : !running;
			int64_t rank = distance_ns + tier * (within_ns + 1);
			// Where samples overlap, the later one wins: it lies within the other.
			if (distance_ns > within_ns || rank > best)
				continue;
			best = rank;
			*out = (struct tk_moment){.thread = threads[i], .row = row, .span = span};
		}
	}
	if (best == INT64_MAX)
		return false;
	const struct tk_samples *samples = &timeline->profile->threads.items[out->thread].samples;
	if (tk_sample_state(samples, out->row) != TK_RUNNING &&
	    !tk_timeline_is_sparse(timeline, samples, out->row))
		out->span = whole_wait(timeline, samples, out->row, out->span);
	return true;
}
