// Makes the samples of a view.
#include "analysis/memory/view.h"

static void add_row(struct tk_samples *samples, struct tk_sample sample, double amount,
		    double variance, double blocks)
{
	size_t row = tk_samples_add(samples, sample);
	tk_samples_set_value(samples, row, 0, amount);
	tk_samples_set_value(samples, row, TK_VIEW_VARIANCE, variance);
	tk_samples_set_value(samples, row, TK_VIEW_BLOCKS, blocks);
}

static struct tk_samples samples_of(const struct tk_meter *meter, const struct tk_thread *thread,
				    uint32_t column)
{
	struct tk_samples samples = {0};
	for (size_t i = 0; i < thread->stream_samples.count; i++) {
		const struct tk_stream_sample *sample = &thread->stream_samples.items[i];
		if (tk_meter_counts(meter, thread->process, sample))
			add_row(&samples,
				(struct tk_sample){tk_meter_time_ns(meter, sample), 0,
						   sample->stack},
				tk_meter_amount(meter, sample), tk_meter_variance(meter, sample),
				sample->weight);
	}
	for (size_t row = 0; column != TK_NONE && row < thread->samples.count; row++)
		if (tk_sample_value(&thread->samples, row, column))
			add_row(&samples, tk_sample_at(&thread->samples, row),
				tk_sample_value(&thread->samples, row, column), 0, 0);
	tk_samples_sort(&samples);
	return samples;
}

// The source cannot be changed, so the view has its own list of strings, with two more.
static void name_value(struct tk_stream_view *view)
{
	struct tk_string_table *strings = &view->profile.strings;
	uint32_t count = (uint32_t)strings->texts.count;
	const char **texts = TK_NEW(const char *, count + 2);
	memcpy(texts, strings->texts.items, count * sizeof *texts);
	texts[count] = view->name;
	texts[count + 1] = tk_stream_value_unit(view->meter.value);
	strings->texts.items = texts;
	strings->texts.count = strings->texts.capacity = count + 2;
	view->value = (struct tk_value){.name = {count}, .unit = {count + 1}};
	view->profile.values.items = &view->value;
	view->profile.values.count = 1;
	view->profile.default_value = 0;
}

const struct tk_profile *tk_stream_view_create(const struct tk_profile *source,
					       struct tk_stream_value value, int64_t start_ns,
					       int64_t end_ns, const bool *threads)
{
	struct tk_stream_view *view = TK_NEW(struct tk_stream_view, 1);
	view->profile = *source;
	view->profile.source = source;
	view->meter = tk_meter_start(source, value, start_ns, end_ns, threads);
	view->name = tk_stream_value_name(source, value);
	name_value(view);
	// A merged profile may also have the value from an imported heap profile.
	uint32_t column = tk_find_column(source, view->name);
	view->profile.threads.items = TK_NEW(struct tk_thread, source->threads.count);
	for (size_t i = 0; i < source->threads.count; i++) {
		struct tk_thread *thread = &view->profile.threads.items[i];
		*thread = source->threads.items[i];
		thread->samples = threads[i] ? samples_of(&view->meter, thread, column)
					     : (struct tk_samples){0};
		thread->stream_samples = (tk_stream_samples){0};
		thread->waits.count = 0;
	}
	return &view->profile;
}

void tk_stream_view_destroy(const struct tk_profile *profile)
{
	struct tk_stream_view *view = (struct tk_stream_view *)tk_stream_view_of(profile);
	if (!view)
		return;
	for (size_t i = 0; i < profile->threads.count; i++)
		tk_samples_release(&profile->threads.items[i].samples);
	free(profile->threads.items);
	free(profile->strings.texts.items);
	tk_meter_release(&view->meter);
	free(view->name);
	free(view);
}
