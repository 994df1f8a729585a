// Adds up the time of samples in each column of a track.
#include "analysis/timeline/activity.h"

enum {
	// The samples of one column are summed as a batch only if there are more than this many.
	LEAST_TO_BATCH = 4,
};

static size_t off_cpu_cell(const struct tk_activity *activity)
{
	return (size_t)TK_STATE_COUNT * activity->class_count;
}

static size_t plane_count(const struct tk_activity *activity)
{
	return off_cpu_cell(activity) + 1;
}

struct tk_activity *tk_activity_create(struct tk_axis axis, const uint8_t *class_of_stack,
				       uint8_t stackless_class, uint32_t class_count)
{
	struct tk_activity *activity = TK_NEW(struct tk_activity, 1);
	*activity = (struct tk_activity){.axis = axis,
					 .class_of_stack = class_of_stack,
					 .stackless_class = stackless_class,
					 .class_count = class_count};
	activity->planes = TK_NEW(double *, plane_count(activity));
	return activity;
}

void tk_activity_destroy(struct tk_activity *activity)
{
	if (!activity)
		return;
	for (size_t i = 0; i < plane_count(activity); i++)
		free(activity->planes[i]);
	free(activity->planes);
	free(activity);
}

TK_INLINE uint8_t class_of(const struct tk_activity *activity, tk_stack_id stack)
{
	return stack.i == TK_NONE ? activity->stackless_class : activity->class_of_stack[stack.i];
}

// The index of a sample's plane.
TK_INLINE size_t cell_of(const struct tk_activity *activity, const struct tk_samples *samples,
			 size_t row)
{
	return (size_t)tk_sample_state(samples, row) * activity->class_count +
	       class_of(activity, samples->stack[row]);
}

static double *plane_of(struct tk_activity *activity, size_t cell)
{
	if (!activity->planes[cell])
		activity->planes[cell] = TK_NEW(double, activity->axis.width);
	return activity->planes[cell];
}

static void spread(struct tk_axis axis, double *plane, struct tk_span span, double weight_ns)
{
	double start = tk_axis_position(axis, span.start_ns);
	double end = tk_axis_position(axis, span.end_ns);
	double per_column =
		weight_ns * tk_axis_column_ns(axis) / (double)(span.end_ns - span.start_ns);
	for (uint32_t column = (uint32_t)start; column < end; column++) {
		double covered = TK_MIN(end, column + 1.0) - TK_MAX(start, (double)column);
		plane[column] += covered * per_column;
	}
}

TK_INLINE const double *cpu_of(const struct tk_timeline *timeline, const struct tk_samples *samples)
{
	return timeline->cpu_value == TK_NONE ? NULL : samples->values[timeline->cpu_value];
}

// The part of a sample's time that was spent on a CPU, from 0 to 1.
TK_INLINE double kept_share(const double *cpu_ns, const struct tk_samples *samples, size_t row)
{
	if (!cpu_ns || !row || tk_sample_state(samples, row) != TK_RUNNING)
		return 1;
	double gap_ns = (double)(samples->start_ns[row] - samples->start_ns[row - 1]);
	return cpu_ns[row] >= gap_ns ? 1 : cpu_ns[row] > 0 ? cpu_ns[row] / gap_ns : 0;
}

static void spread_sample(struct tk_activity *activity, const struct tk_timeline *timeline,
			  const struct tk_samples *samples, size_t row, struct tk_span span,
			  double part)
{
	double weight_ns = part * tk_timeline_weight_ns(timeline, samples, row);
	double kept = kept_share(cpu_of(timeline, samples), samples, row);
	spread(activity->axis, plane_of(activity, cell_of(activity, samples, row)), span,
	       kept * weight_ns);
	if (kept < 1)
		spread(activity->axis, plane_of(activity, off_cpu_cell(activity)), span,
		       (1 - kept) * weight_ns);
}

// Nearly all samples of a large profile lie well inside a column, and need no spreading. This
// function and the next add such samples to `sums`, which has a cell for each plane, and return the
// row where they stop. This one is for points of equal weight, which need only be counted.
static size_t count_points(const struct tk_activity *activity, const struct tk_timeline *timeline,
			   const struct tk_samples *samples, size_t row, int64_t end_ns,
			   double *sums)
{
	size_t end_row =
		tk_samples_first_from(samples, end_ns - tk_timeline_longest_point_ns(timeline));
	// Consecutive samples often have the same class. Two sets of counters let the processor add
	// them in parallel.
	uint32_t counts[2][UINT8_MAX + 1];
	for (size_t i = 0; i < TK_COUNT(counts); i++)
		memset(counts[i], 0, activity->class_count * sizeof **counts);
	const tk_stack_id *stacks = samples->stack;
	struct tk_activity own = *activity;
	for (; row + 1 < end_row; row += 2) {
		counts[0][class_of(&own, stacks[row])]++;
		counts[1][class_of(&own, stacks[row + 1])]++;
	}
	for (uint32_t i = 0; i < own.class_count; i++)
		sums[i] += timeline->ns_per_unit * ((double)counts[0][i] + counts[1][i]);
	return row;
}

static size_t sum_samples(const struct tk_activity *activity, const struct tk_timeline *timeline,
			  const struct tk_samples *samples, size_t row, int64_t end_ns,
			  double *restrict sums)
{
	const double *cpu_ns = cpu_of(timeline, samples);
	double off_cpu_ns = 0;
	for (; row < samples->count; row++) {
		double weight_ns = tk_timeline_weight_ns(timeline, samples, row);
		int64_t room_ns = end_ns - samples->start_ns[row];
		if (2 * weight_ns >= (double)room_ns ||
		    tk_sample_duration_ns(samples, row) > room_ns)
			break;
		double kept_ns = weight_ns * kept_share(cpu_ns, samples, row);
		sums[cell_of(activity, samples, row)] += kept_ns;
		off_cpu_ns += weight_ns - kept_ns;
	}
	sums[off_cpu_cell(activity)] += off_cpu_ns;
	return row;
}

// Adds the samples from `row` on that surely end in the column where that one starts.
static size_t add_whole_samples(struct tk_activity *activity, const struct tk_timeline *timeline,
				const struct tk_samples *samples, size_t row, double *sums)
{
	uint32_t column = tk_axis_column(activity->axis, samples->start_ns[row]);
	int64_t end_ns = tk_axis_time_ns(activity->axis, column + 1) - 1;
	bool crowded = row + LEAST_TO_BATCH < samples->count &&
		       samples->start_ns[row + LEAST_TO_BATCH] < end_ns;
	if (!crowded || samples->start_ns[row] < activity->axis.start_ns)
		return row;
	bool counted = !samples->duration_ns && !cpu_of(timeline, samples) &&
		       tk_timeline_is_uniform(timeline, samples);
	if (counted)
		row = count_points(activity, timeline, samples, row, end_ns, sums);
	row = sum_samples(activity, timeline, samples, row, end_ns, sums);
	size_t cells = counted ? activity->class_count : plane_count(activity);
	for (size_t cell = 0; cell < cells; cell++) {
		if (sums[cell] != 0)
			plane_of(activity, cell)[column] += sums[cell];
		sums[cell] = 0;
	}
	return row;
}

void tk_activity_add_thread(struct tk_activity *activity, struct tk_timeline *timeline,
			    uint32_t thread)
{
	const struct tk_samples *samples = &timeline->profile->threads.items[thread].samples;
	size_t end_row = tk_samples_first_from(samples, activity->axis.end_ns);
	TK_AUTO(free) double *sums = TK_NEW(double, plane_count(activity));
	for (size_t row = tk_timeline_first_row(timeline, thread, activity->axis.start_ns);
	     row < end_row; row++) {
		row = add_whole_samples(activity, timeline, samples, row, sums);
		if (row >= end_row)
			break;
		struct tk_span span = {samples->start_ns[row],
				       tk_timeline_end_ns(timeline, samples, row)};
		spread_sample(activity, timeline, samples, row, span, 1);
	}
}

void tk_activity_add_selected(struct tk_activity *activity, struct tk_timeline *timeline,
			      const struct tk_selection *selection, uint32_t thread)
{
	const struct tk_samples *samples = &timeline->profile->threads.items[thread].samples;
	struct tk_span shown = {activity->axis.start_ns, activity->axis.end_ns};
	struct tk_pieces pieces = tk_timeline_pieces(timeline, selection, thread, shown);
	for (struct tk_piece piece; tk_pieces_next(&pieces, &piece);)
		spread_sample(activity, timeline, samples, piece.row,
			      tk_timeline_span(timeline, samples, &piece), piece.share);
}

static bool add_plane(const struct tk_activity *activity, size_t cell, double *loads)
{
	const double *plane = activity->planes[cell];
	double per_ns = 1 / tk_axis_column_ns(activity->axis);
	for (uint32_t column = 0; plane && column < activity->axis.width; column++)
		loads[column] += plane[column] * per_ns;
	return plane;
}

bool tk_activity_add_loads(const struct tk_activity *activity, uint32_t states, uint32_t class_id,
			   double *loads)
{
	bool any = false;
	for (size_t state = 0; state < TK_STATE_COUNT; state++)
		if (states & 1U << state)
			any |= add_plane(activity, state * activity->class_count + class_id, loads);
	return any;
}

void tk_activity_add_off_cpu(const struct tk_activity *activity, double *loads)
{
	add_plane(activity, off_cpu_cell(activity), loads);
}
