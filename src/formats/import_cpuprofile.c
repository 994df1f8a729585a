// Reads the .cpuprofile that Node, Deno and Chrome's DevTools write.
#include "formats/chrome/v8.h"
#include "formats/timeline/origin.h"
#include "formats/timeline/states.h"

// Some tools write the samples' order, but not their times.
static void spread_evenly(struct tk_v8_data *data, struct tk_profile *profile)
{
	double step_us = (data->end_us - (isnan(data->start_us) ? 0 : data->start_us)) /
			 (double)data->samples.count;
	if (step_us > 0)
		tk_profile_warn(profile, "the samples have no times, so they are spread evenly");
	for (size_t i = 0; i < data->samples.count; i++)
		TK_PUSH(data->deltas_us, step_us > 0 ? step_us : 0);
}

static struct tokay_error *build(const struct tk_v8_data *data, struct tk_profile *profile,
				 struct tk_samples *samples)
{
	// There is one clock, so where it starts makes no difference.
	struct tk_v8_part whole = {.to = tk_v8_mark(data)};
	TK_TRY(tk_v8_build(data, &whole, 1, 0, profile, samples));
	if (profile->timeless)
		return NULL;
	int64_t start_ns = data->absolute_times ? tk_import_ns(data->start_us, TK_NS_PER_US) : 0;
	int64_t length_ns = tk_import_ns(data->end_us - data->start_us, TK_NS_PER_US);
	// The oldest form has its start and end in seconds, which puts the end before the samples.
	bool ends = length_ns <= TK_MAX_TIME_NS && !profile->quality.lost && !profile->incomplete;
	struct tk_chrome_intervals intervals = {0};
	struct tk_samples run = *samples;
	*samples = (struct tk_samples){0};
	tk_chrome_add_run(&intervals, &run, start_ns, ends ? start_ns + length_ns : TK_NO_TIME,
			  samples);
	tk_chrome_add_values(&intervals, profile);
	profile->timeless = !profile->interval_ns && samples->count > 1;
	return NULL;
}

static struct tokay_error *read_cpuprofile(struct tk_json_reader *json, struct tk_profile *profile)
{
	TK_AUTO(v8_data) struct tk_v8_data data = {.start_us = NAN, .end_us = NAN};
	tk_v8_add_categories(profile);
	for (tk_json_read_object(json); tk_json_key(json);)
		if (!tk_v8_read_member(&data, json, profile))
			tk_json_skip(json);
	if (data.nodes.count && data.samples.count && data.deltas_us.count)
		tk_import_accept_cut(json, profile);
	if (json->error)
		return NULL;
	if (!data.nodes.count)
		return tk_error("is JSON, but not a CPU profile: it has no \"nodes\"");

	profile->timeless = !data.samples.count;
	if (!data.deltas_us.count)
		spread_evenly(&data, profile);
	uint32_t process = tk_profile_add_process(profile, 0, "V8");
	uint32_t index = tk_profile_add_thread(profile, process, 0, "Chrome Thread");
	struct tk_thread *thread = &profile->threads.items[index];
	thread->main = true;
	TK_TRY(build(&data, profile, &thread->samples));
	tk_states_from_categories(profile);
	return tk_move_to_origin(profile);
}

const struct tk_importer tk_import_cpuprofile = {
	.name = "cpuprofile",
	.json_keys = (const char *const[]){"nodes", "head", "timeDeltas", NULL},
	.read_json = read_cpuprofile,
};
