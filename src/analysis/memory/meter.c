// Decides which samples of a stream a value counts.
#include "analysis/memory/meter.h"

#include "analysis/memory/history.h"
#include "analysis/process_tree.h"

// For each process, the first of its recorded ancestors.
static uint32_t *find_roots(const struct tk_profile *profile)
{
	uint32_t *roots = tk_find_parent_processes(profile);
	for (uint32_t i = 0; i < profile->processes.count; i++)
		roots[i] = roots[i] == TK_NONE ? i : roots[i];
	// Each round halves the distance to the root.
	for (size_t reach = 1; reach < profile->processes.count; reach *= 2)
		for (uint32_t i = 0; i < profile->processes.count; i++)
			roots[i] = roots[roots[i]];
	return roots;
}

static void find_peaks(struct tk_meter *meter, const bool *threads)
{
	const struct tk_profile *profile = meter->profile;
	size_t count = profile->processes.count;
	TK_AUTO(free) uint32_t *roots = find_roots(profile);
	TK_AUTO(free) uint32_t *group_of = TK_NEW(uint32_t, count);
	memset(group_of, 0xff, count * sizeof *group_of);
	for (size_t t = 0; t < profile->threads.count; t++) {
		uint32_t process = profile->threads.items[t].process;
		group_of[process] = threads[t] ? roots[process] : group_of[process];
	}
	struct tk_counter *histories = tk_heap_histories(profile, meter->streams, group_of, count);
	TK_AUTO(free) int64_t *of_group = TK_NEW(int64_t, count);
	for (size_t i = 0; i < count; i++)
		of_group[i] =
			tk_history_peak(&histories[i], meter->start_ns, meter->end_ns).time_ns;
	tk_heap_histories_destroy(histories, count);
	meter->peak_ns = TK_NEW(int64_t, count);
	for (size_t i = 0; i < count; i++)
		meter->peak_ns[i] = group_of[i] == TK_NONE ? TK_NO_TIME : of_group[group_of[i]];
}

struct tk_meter tk_meter_start(const struct tk_profile *profile, struct tk_stream_value value,
			       int64_t start_ns, int64_t end_ns, const bool *threads)
{
	struct tk_meter meter = {profile, value, start_ns, end_ns,
				 tk_counted_heaps(profile, value.stream)};
	if (value.measure == TK_PEAK)
		find_peaks(&meter, threads);
	return meter;
}

void tk_meter_release(struct tk_meter *meter)
{
	free(meter->streams);
	free(meter->peak_ns);
}

bool tk_meter_counts(const struct tk_meter *meter, uint32_t process,
		     const struct tk_stream_sample *sample)
{
	if (!(meter->streams[process] >> sample->stream & 1) || sample->time_ns >= meter->end_ns)
		return false;
	if (meter->value.measure == TK_PEAK)
		return sample->time_ns <= meter->peak_ns[process] &&
		       meter->peak_ns[process] <
			       tk_block_end_ns(sample, &meter->profile->processes.items[process]);
	if (sample->time_ns < meter->start_ns)
		return false;
	bool is_freed = sample->free_ns != TK_NO_TIME;
	switch (meter->value.measure) {
	case TK_LIVE:
	case TK_LIVE_BLOCKS:
		return !is_freed || sample->free_ns >= meter->end_ns;
	case TK_CHURN:
		return !sample->inherited && is_freed &&
		       sample->free_ns - sample->time_ns < TK_SHORT_LIVED_NS;
	default:
		return !sample->inherited;
	}
}

// This is Horvitz and Thompson's estimate. A perf event is sampled once in `size` occurrences.
double tk_meter_variance(const struct tk_meter *meter, const struct tk_stream_sample *sample)
{
	double amount = tk_meter_amount(meter, sample);
	double one_in = meter->value.measure == TK_EVENTS ? (double)sample->size : sample->weight;
	return one_in > 1 ? amount * amount * (1 - 1 / one_in) : 0;
}
