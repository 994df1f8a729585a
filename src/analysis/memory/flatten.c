// Adds the samples of streams to a profile's ordinary samples.
#include "analysis/memory/flatten.h"

#include "analysis/memory/meter.h"

struct flattener {
	struct tk_profile *profile;
	const struct tk_flattening *how;
	uint32_t old_values;
	struct tk_meter meters[TK_MAX_VALUES];
	uint32_t columns[TK_MAX_VALUES];
};

// A merged profile may have the value already, from an imported heap profile.
static uint32_t column_for(struct tk_profile *profile, struct tk_stream_value value)
{
	TK_AUTO(free) char *name = tk_stream_value_name(profile, value);
	uint32_t column = tk_find_column(profile, name);
	return column == TK_NONE
		       ? tk_profile_add_value(profile, name, tk_stream_value_unit(value), 0)
		       : column;
}

static double amount_of(const struct flattener *flattener, const struct tk_meter *meter,
			uint32_t process, const struct tk_stream_sample *sample)
{
	bool is_live = meter->value.measure == TK_LIVE || meter->value.measure == TK_LIVE_BLOCKS;
	if (is_live && sample->repeated && flattener->how->is_summed_with_earlier_parts)
		return sample->free_ns != TK_NO_TIME &&
				       meter->streams[process] >> sample->stream & 1
			       ? -tk_meter_amount(meter, sample)
			       : 0;
	return tk_meter_counts(meter, process, sample) ? tk_meter_amount(meter, sample) : 0;
}

static void flatten_thread(const struct flattener *flattener, struct tk_thread *thread)
{
	struct tk_samples *samples = &thread->samples;
	uint32_t values = (uint32_t)flattener->profile->values.count;
	for (uint32_t value = flattener->old_values; value < values; value++)
		for (size_t row = 0; row < samples->count; row++)
			tk_samples_set_value(samples, row, value, 0);
	for (size_t i = 0; i < thread->stream_samples.count; i++) {
		const struct tk_stream_sample *sample = &thread->stream_samples.items[i];
		double amounts[TK_MAX_VALUES] = {0};
		bool any = false;
		for (size_t k = 0; k < flattener->how->values.count; k++) {
			amounts[flattener->columns[k]] = amount_of(flattener, &flattener->meters[k],
								   thread->process, sample);
			any |= amounts[flattener->columns[k]] != 0;
		}
		if (!any)
			continue;
		size_t row = tk_samples_add(
			samples, (struct tk_sample){tk_meter_time_ns(flattener->meters, sample), 0,
						    sample->stack});
		for (uint32_t value = 0; value < values; value++)
			tk_samples_set_value(samples, row, value, amounts[value]);
	}
	tk_samples_sort(samples);
	TK_CLEAR(thread->stream_samples);
}

static void drop_time(struct tk_profile *profile)
{
	for (size_t t = 0; t < profile->threads.count; t++) {
		tk_samples_release(&profile->threads.items[t].samples);
		TK_CLEAR(profile->threads.items[t].waits);
	}
	profile->values.count = profile->default_value = 0;
}

struct tokay_error *tk_flatten_streams(struct tk_profile *profile, const struct tk_flattening *how)
{
	if (how->drops_time)
		drop_time(profile);
	if (profile->values.count + how->values.count > TK_MAX_VALUES)
		return tk_error("the profile has more than %d different values", TK_MAX_VALUES);
	TK_AUTO(free) bool *all = TK_NEW(bool, profile->threads.count);
	memset(all, true, profile->threads.count);
	struct flattener flattener = {profile, how, (uint32_t)profile->values.count};
	for (size_t k = 0; k < how->values.count; k++) {
		flattener.columns[k] = column_for(profile, how->values.items[k]);
		flattener.meters[k] =
			tk_meter_start(profile, how->values.items[k], how->start_ns, how->end_ns,
				       how->threads ? how->threads : all);
	}
	for (size_t t = 0; t < profile->threads.count; t++)
		flatten_thread(&flattener, &profile->threads.items[t]);
	for (size_t k = 0; k < how->values.count; k++)
		tk_meter_release(&flattener.meters[k]);
	for (size_t i = 0; i < profile->streams.count; i++)
		profile->quality.lost += profile->streams.items[i].lost;
	profile->streams.count = 0;
	return NULL;
}
