// Sums allocations and frees in order of time.
#include "analysis/memory/history.h"

#include "analysis/memory/values.h"
#include "base/search.h"

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
};

// One stable pass of a radix sort. `ends` gets the end of each digit's run.
static void distribute(const struct tk_counter_point *from, struct tk_counter_point *to,
		       size_t count, int64_t first_ns, unsigned shift, size_t ends[DIGITS + 1])
{
	memset(ends, 0, (DIGITS + 1) * sizeof *ends);
	for (size_t i = 0; i < count; i++)
		ends[((uint64_t)(from[i].time_ns - first_ns) >> shift) % DIGITS + 1]++;
	for (size_t digit = 0; digit < DIGITS; digit++)
		ends[digit + 1] += ends[digit];
	for (size_t i = 0; i < count; i++)
		to[ends[((uint64_t)(from[i].time_ns - first_ns) >> shift) % DIGITS]++] = from[i];
}

// Sorts by the lowest `bits` of the time, into `out`. It overwrites `points`.
static void sort_run(struct tk_counter_point *points, struct tk_counter_point *out, size_t count,
		     int64_t first_ns, unsigned bits)
{
	struct tk_counter_point *from = points, *to = out;
	for (unsigned shift = 0; count > 1 && shift < bits; shift += DIGIT_BITS) {
		distribute(from, to, count, first_ns, shift, (size_t[DIGITS + 1]){0});
		to = from;
		from = from == points ? out : points;
	}
	if (from != out)
		memcpy(out, from, count * sizeof *out);
}

// With every call recorded there are tens of millions of changes. So this is a radix sort, whose
// first pass makes runs that fit the processor's cache.
static void sort_by_time(struct tk_counter *history)
{
	size_t count = history->points.count;
	struct tk_counter_point *points = history->points.items;
	int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;
	for (size_t i = 0; i < count; i++) {
		first_ns = TK_MIN(first_ns, points[i].time_ns);
		last_ns = TK_MAX(last_ns, points[i].time_ns);
	}
	unsigned bits = 0;
	while ((uint64_t)(last_ns - first_ns) >> bits >= DIGITS)
		bits++;
	TK_AUTO(free) struct tk_counter_point *runs = tk_realloc(NULL, count, sizeof *runs);
	size_t ends[DIGITS + 1];
	distribute(points, runs, count, first_ns, bits, ends);
	for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++])
		sort_run(runs + start, points + start, ends[digit] - start, first_ns, bits);
}

// Turns changes into levels. Those of one moment, such as both halves of a realloc, are one point.
static void accumulate(struct tk_counter *history)
{
	struct tk_counter_point *points = history->points.items;
	size_t kept = 0;
	int64_t blocks = 0;
	double level = 0;
	for (size_t i = 0; i < history->points.count; i++) {
		blocks += points[i].value > 0 ? 1 : -1;
		// Rounding must not leave a trace in an empty heap.
		level = blocks ? level + points[i].value : 0;
		kept -= kept && points[kept - 1].time_ns == points[i].time_ns;
		points[kept++] = (struct tk_counter_point){points[i].time_ns, level};
	}
	history->points.count = kept;
}

static void add_changes(struct tk_counter *history, const tk_stream_samples *samples,
			const struct tk_process *process, uint64_t heaps)
{
	TK_RESERVE(history->points, history->points.count + 2 * samples->count);
	for (size_t i = 0; i < samples->count; i++) {
		const struct tk_stream_sample *block = &samples->items[i];
		double bytes = tk_stream_sample_amount(block);
		if (!(heaps >> block->stream & 1) || !bytes)
			continue;
		TK_PUSH(history->points, {block->time_ns, bytes});
		TK_PUSH(history->points, {tk_block_end_ns(block, process), -bytes});
	}
}

struct tk_counter *tk_heap_histories(const struct tk_profile *profile, const uint64_t *heaps,
				     const uint32_t *group_of, size_t count)
{
	struct tk_counter *histories = TK_NEW(struct tk_counter, count);
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		if (group_of[thread->process] != TK_NONE)
			add_changes(&histories[group_of[thread->process]], &thread->stream_samples,
				    &profile->processes.items[thread->process],
				    heaps[thread->process]);
	}
	for (size_t group = 0; group < count; group++) {
		if (!histories[group].points.count) {
			TK_CLEAR(histories[group].points);
			continue;
		}
		sort_by_time(&histories[group]);
		accumulate(&histories[group]);
	}
	return histories;
}

struct tk_counter *tk_process_heap_histories(const struct tk_profile *profile, uint32_t stream)
{
	TK_AUTO(free) uint64_t *heaps = tk_counted_heaps(profile, stream);
	TK_AUTO(free) uint32_t *own = TK_NEW(uint32_t, profile->processes.count);
	for (uint32_t i = 0; i < profile->processes.count; i++)
		own[i] = i;
	return tk_heap_histories(profile, heaps, own, profile->processes.count);
}

void tk_heap_histories_destroy(struct tk_counter *histories, size_t count)
{
	for (size_t group = 0; histories && group < count; group++)
		free(histories[group].points.items);
	free(histories);
}

static size_t first_after(const struct tk_counter *history, int64_t time_ns)
{
	return TK_LOWER_BOUND(i, history->points.count,
			      history->points.items[i].time_ns <= time_ns);
}

double tk_history_at(const struct tk_counter *history, int64_t time_ns)
{
	size_t next = first_after(history, time_ns);
	return next ? history->points.items[next - 1].value : 0;
}

struct tk_counter_point tk_history_peak(const struct tk_counter *history, int64_t start_ns,
					int64_t end_ns)
{
	struct tk_counter_point peak = {start_ns, tk_history_at(history, start_ns)};
	const struct tk_counter_point *points = history->points.items;
	for (size_t i = first_after(history, start_ns);
	     i < history->points.count && points[i].time_ns < end_ns; i++)
		if (points[i].value > peak.value)
			peak = points[i];
	return peak;
}
