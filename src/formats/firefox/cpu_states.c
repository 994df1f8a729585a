// Tells from a Firefox thread's CPU use which of its samples were waiting.
#include "formats/firefox/cpu_states.h"

enum {
	// CPU time that no sample accounts for is forgotten beyond this many intervals, so that
	// one late sample does not make the rest of the profile look busy.
	MAX_UNASSIGNED_INTERVALS = 8,
};

struct survey {
	bool any_zero;
	bool any_use;
};

// A thread's first CPU delta is from before the profile.
static void survey_thread(struct survey *survey, const struct tk_fx_file *file,
			  const struct tk_fx_thread *thread)
{
	size_t count = file->profile->threads.items[thread->index].samples.count;
	for (size_t row = 1; row < count; row++) {
		survey->any_zero |= thread->cpu_deltas[row] == 0;
		survey->any_use |= thread->cpu_deltas[row] > 0;
	}
}

// A sample is running once the CPU time used so far would pay for half of it. The running samples
// then add up to the thread's CPU time, also where that came in bursts shorter than the interval.
static void mark_waits(struct tk_samples *samples, const struct tk_fx_thread *thread,
		       double interval_ns, double ns_per_unit)
{
	double unassigned_ns = 0;
	for (size_t row = 1; row < samples->count; row++) {
		double delta = thread->cpu_deltas[row];
		if (isnan(delta))
			continue;
		double sample_ns =
			tk_sample_value(samples, row, thread->weight_value) * interval_ns;
		unassigned_ns += ns_per_unit ? delta * ns_per_unit : (delta > 0) * sample_ns;
		bool ran = delta > 0 && unassigned_ns * 2 >= sample_ns;
		if (!ran && row == 1 && tk_sample_state(samples, 0) == TK_RUNNING)
			tk_samples_set_state(samples, 0, TK_BLOCKED);
		if (tk_sample_state(samples, row) == TK_RUNNING && ran)
			unassigned_ns -= sample_ns;
		else if (tk_sample_state(samples, row) == TK_RUNNING)
			tk_samples_set_state(samples, row, TK_BLOCKED);
		unassigned_ns = fmin(unassigned_ns, MAX_UNASSIGNED_INTERVALS * interval_ns);
	}
}

static bool has_cpu_samples(const struct tk_fx_file *file, const struct tk_fx_thread *thread)
{
	const struct tk_profile *profile = file->profile;
	return thread->whole && thread->cpu_deltas &&
	       !strcmp(tk_string(profile, profile->values.items[thread->weight_value].unit),
		       "samples");
}

void tk_fx_states_from_cpu(const struct tk_fx_file *file, double ns_per_unit)
{
	TK_ARRAY(const struct tk_fx_thread *) threads = {0};
	struct survey survey = {0};
	for (size_t i = 0; i < file->processes.count; i++) {
		for (size_t k = 0; k < file->processes.items[i]->threads.count; k++) {
			const struct tk_fx_thread *thread =
				file->processes.items[i]->threads.items[k];
			if (!has_cpu_samples(file, thread))
				continue;
			TK_PUSH(threads, thread);
			survey_thread(&survey, file, thread);
		}
	}
	// Other programs write the processed format too. Some put 0 for all CPU use, and some take
	// samples only on a CPU and put the event's period.
	bool measured = !file->processed || (survey.any_zero && survey.any_use);
	for (size_t i = 0; measured && i < threads.count; i++)
		mark_waits(&file->profile->threads.items[threads.items[i]->index].samples,
			   threads.items[i], (double)file->profile->interval_ns, ns_per_unit);
	free(threads.items);
}
