// Says how much each sample of a stream adds to one value. Every report and export goes by this.
#pragma once

#include "analysis/memory/values.h"

struct tk_meter {
	const struct tk_profile *profile;
	struct tk_stream_value value;
	int64_t start_ns;
	int64_t end_ns;
	// For each process: a bit for each stream that counts, and for TK_PEAK the moment.
	uint64_t *streams;
	int64_t *peak_ns;
};

// The peak is that of the processes which have one of `threads`, taken together. Processes that are
// not related, as those of merged recordings are not, each have their own.
struct tk_meter tk_meter_start(const struct tk_profile *profile, struct tk_stream_value value,
			       int64_t start_ns, int64_t end_ns, const bool *threads);

// TK_AUTO(meter) calls it.
void tk_meter_release(struct tk_meter *meter);
#define tk_auto_meter tk_meter_release

// Whether the sample adds to the value.
bool tk_meter_counts(const struct tk_meter *meter, uint32_t process,
		     const struct tk_stream_sample *sample);

// What it then adds.
TK_INLINE double tk_meter_amount(const struct tk_meter *meter,
				 const struct tk_stream_sample *sample)
{
	bool is_count =
		meter->value.measure == TK_ALLOCATIONS || meter->value.measure == TK_LIVE_BLOCKS;
	return is_count ? sample->weight : tk_stream_sample_amount(sample);
}

// An estimate of that amount's variance from sampling. It is 0 for a sample that was certain to be
// taken.
double tk_meter_variance(const struct tk_meter *meter, const struct tk_stream_sample *sample);

// Where it lies in time. An older block that is part of the peak lies at the range's start.
TK_INLINE int64_t tk_meter_time_ns(const struct tk_meter *meter,
				   const struct tk_stream_sample *sample)
{
	return TK_MAX(sample->time_ns, meter->start_ns);
}
