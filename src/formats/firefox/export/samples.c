// Writes a thread's samples for the Firefox Profiler, where every sample is a point. A wait becomes
// many points that share its weight, so that the timeline shows its length, and a selection gets
// its part of it.
#include <math.h>

#include "formats/firefox/export/writer.h"

enum {
	DEFAULT_INTERVAL_NS = 1000000,
	// Past about this many in a file, the points of a wait are further apart than the interval.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION // Or one long wait takes a fuzzer seconds.
	MOST_WAIT_POINTS = 1000,
#else
	MOST_WAIT_POINTS = 500000,
#endif
};

// The value columns of the points.
enum {
	WEIGHT,
	CPU_BEFORE_NS,
	CPU_AFTER_NS
};

struct point {
	int64_t time_ns;
	uint32_t stack;
	double weight;
	double cpu_ns; // Since the point before.
	int64_t delay_ns;
};

typedef TK_ARRAY(struct point) point_array;

int64_t tk_fx_interval_ns(const struct tk_profile *profile)
{
	return profile->interval_ns ? profile->interval_ns : DEFAULT_INTERVAL_NS;
}

int64_t tk_fx_wait_step_ns(const struct tk_profile *profile)
{
	double total_ns = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; samples->duration_ns && row < samples->count; row++)
			total_ns += (double)samples->duration_ns[row];
	}
	double step_ns = fmin(ceil(total_ns / MOST_WAIT_POINTS), (double)TK_MAX_TIME_NS);
	return TK_MAX((int64_t)step_ns, tk_fx_interval_ns(profile));
}

// Gives the file's kind of weight, and returns what one of the profile's units is in it.
static double weight_scale(const struct tk_profile *profile, const char **type)
{
	const struct tk_value *value = &profile->values.items[profile->default_value];
	const char *unit = tk_string(profile, value->unit);
	bool is_time = value->ns_per_unit && strstr(unit, "second");
	*type = is_time ? "tracing-ms" : strcmp(unit, "bytes") ? "samples" : "bytes";
	return is_time ? value->ns_per_unit / 1e6 : 1;
}

// A Gecko file measures the CPU time before each sample.
static uint32_t measured_cpu_value(const struct tk_profile *profile)
{
	for (uint32_t i = 0; i < profile->values.count; i++)
		if (!strcmp(tk_string(profile, profile->values.items[i].name), "cpu") &&
		    profile->values.items[i].ns_per_unit == 1)
			return i;
	return TK_NONE;
}

// The last point is one interval before the end, as that of a sampled wait would be.
static void split_sample(const struct tk_profile *profile, struct tk_sample sample, double weight,
			 int64_t step_ns, struct tk_samples *points)
{
	int64_t spread_ns = sample.duration_ns - tk_fx_interval_ns(profile);
	int64_t gaps = 2 * spread_ns < tk_fx_interval_ns(profile)
			       ? 0
			       : TK_MAX((spread_ns + step_ns / 2) / step_ns, 1);
	double share = weight / (double)(gaps + 1);
	double cpu_ns = sample.state == TK_RUNNING
				? share * profile->values.items[profile->default_value].ns_per_unit
				: 0;
	for (int64_t i = 0; i <= gaps; i++) {
		int64_t offset_ns = i ? (int64_t)((double)spread_ns * (double)i / (double)gaps) : 0;
		size_t row = tk_samples_add(
			points, (struct tk_sample){sample.start_ns + offset_ns, 0, sample.stack});
		tk_samples_set_value(points, row, WEIGHT, share);
		tk_samples_set_value(points, row, CPU_AFTER_NS, cpu_ns);
	}
}

// A profile without times gets one point for each interval, so that there is a timeline at all.
static void make_points(struct tk_fx_writer *writer, const struct tk_samples *samples,
			int64_t step_ns, struct tk_samples *points)
{
	const struct tk_profile *profile = writer->profile;
	uint32_t cpu_value = measured_cpu_value(profile);
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		double weight = tk_sample_value(samples, row, profile->default_value);
		size_t first = points->count;
		if (!weight)
			continue;
		sample.stack.i = tk_fx_stack_row(writer, sample.stack, sample.state);
		if (profile->timeless)
			sample.start_ns = (int64_t)first *
					  TK_MIN(tk_fx_interval_ns(profile), (int64_t)INT32_MAX);
		split_sample(profile, sample, weight, step_ns, points);
		for (size_t i = first; cpu_value != TK_NONE && i < points->count; i++)
			tk_samples_set_value(points, i, CPU_BEFORE_NS,
					     tk_sample_value(samples, row, cpu_value) /
						     (double)(points->count - first));
	}
	tk_samples_sort(points);
}

bool tk_fx_is_derived_jank(const struct tk_marker *marker)
{
	enum {
		LEAST_NS = 50000000
	};
	return marker->end_ns != TK_NO_TIME && marker->end_ns - marker->start_ns >= LEAST_NS &&
	       marker->kind == TK_MARKER_JANK;
}

static int compare_ends(const void *a, const void *b)
{
	const struct tk_marker *x = a, *y = b;
	return (x->end_ns > y->end_ns) - (x->end_ns < y->end_ns);
}

// In order of their ends, and followed by one that never comes.
static struct tk_marker *find_janks(const struct tk_profile *profile,
				    const struct tk_thread *thread)
{
	TK_ARRAY(struct tk_marker) janks = {0};
	TK_PUSH(janks, {.start_ns = INT64_MAX, .end_ns = INT64_MAX});
	for (size_t i = 0; i < thread->markers.count; i++)
		if (tk_fx_is_derived_jank(&thread->markers.items[i]))
			TK_PUSH(janks, thread->markers.items[i]);
	qsort(janks.items, janks.count, sizeof *janks.items, compare_ends);
	return janks.items;
}

// The Firefox Profiler draws a jank back from each peak of the delay. Two points that weigh nothing
// put the peak exactly at its end. They take their part of the CPU time that `next` has.
static void end_jank(point_array *rows, const struct tk_marker *jank, struct point *next)
{
	struct point last =
		rows->count ? rows->items[rows->count - 1] : (struct point){jank->end_ns, TK_NONE};
	double cpu_ns = fmin(next->cpu_ns, (double)(jank->end_ns - last.time_ns));
	next->cpu_ns -= cpu_ns;
	TK_PUSH(*rows, {jank->end_ns, last.stack, 0, cpu_ns, jank->end_ns - jank->start_ns});
	TK_PUSH(*rows, {jank->end_ns, last.stack});
}

static void add_delays(const struct tk_profile *profile, const struct tk_samples *points,
		       const struct tk_marker *jank, point_array *rows)
{
	bool measured = measured_cpu_value(profile) != TK_NONE;
	for (size_t i = 0; i < points->count; i++) {
		struct point point = {points->start_ns[i], points->stack[i].i,
				      tk_sample_value(points, i, WEIGHT)};
		if (i)
			point.cpu_ns = measured ? tk_sample_value(points, i, CPU_BEFORE_NS)
						: tk_sample_value(points, i - 1, CPU_AFTER_NS);
		for (; jank->end_ns < point.time_ns; jank++)
			end_jank(rows, jank, &point);
		point.delay_ns =
			point.time_ns > jank->start_ns ? point.time_ns - jank->start_ns : 0;
		TK_PUSH(*rows, point);
	}
	for (; jank->end_ns != INT64_MAX; jank++)
		end_jank(rows, jank, &(struct point){0});
}

static void put_rows(struct tk_fx_writer *writer, const struct point *rows, size_t count,
		     bool janks)
{
	const struct tk_profile *profile = writer->profile;
	struct tk_json *json = writer->json;
	const char *weight_type;
	double scale = weight_scale(profile, &weight_type);
	tk_json_object(json, "samples");
	tk_json_text(json, "weightType", weight_type);
	TK_FX_COLUMN(json, "stack", i, count, tk_fx_put_optional(json, rows[i].stack, TK_NONE));
	TK_FX_COLUMN(json, "time", i, count, tk_fx_put_ms(json, NULL, rows[i].time_ns));
	TK_FX_COLUMN(json, "weight", i, count, tk_json_number(json, NULL, rows[i].weight * scale));
	if (!profile->timeless && profile->values.items[profile->default_value].ns_per_unit)
		TK_FX_COLUMN(json, "threadCPUDelta", i, count,
			     tk_json_number(json, NULL, round(fmax(rows[i].cpu_ns, 0) / 1e3)));
	if (janks)
		TK_FX_COLUMN(json, "eventDelay", i, count,
			     tk_fx_put_ms(json, NULL, rows[i].delay_ns));
	tk_fx_end_table(json, count);
}

void tk_fx_put_samples(struct tk_fx_writer *writer, const struct tk_thread *thread, int64_t step_ns)
{
	struct tk_samples points = {0};
	point_array rows = {0};
	TK_AUTO(free) struct tk_marker *janks = find_janks(writer->profile, thread);
	make_points(writer, &thread->samples, step_ns, &points);
	add_delays(writer->profile, &points, janks, &rows);
	tk_samples_release(&points);
	put_rows(writer, rows.items, rows.count, janks->end_ns != INT64_MAX);
	free(rows.items);
}
