// The recording's clock, and the one way in which samples enter it.
#include "record/recording.h"

#include "process/clock.h"

int64_t tk_recording_elapsed_ns(const struct tk_recording *recording)
{
	return (tk_monotonic_ns() - recording->origin_ns) / TK_US * TK_US;
}

void tk_recording_read_clock(struct tk_recording *recording)
{
	recording->now_ns = tk_recording_elapsed_ns(recording);
}

int64_t tk_recording_time(const struct tk_recording *recording, uint64_t monotonic_ns)
{
	if (monotonic_ns < (uint64_t)recording->origin_ns)
		return 0;
	uint64_t time_ns = monotonic_ns - (uint64_t)recording->origin_ns;
	if (time_ns > (uint64_t)recording->now_ns)
		time_ns = TK_MIN(time_ns, (uint64_t)tk_recording_elapsed_ns(recording));
	return (int64_t)time_ns / TK_US * TK_US;
}

size_t tk_recording_thread_count(const struct tk_recording *recording)
{
	size_t count = 0;
	for (size_t i = 0; i < recording->processes.count; i++)
		count += recording->processes.items[i]->threads.count;
	return count;
}

void tk_recording_add_sample(struct tk_recording *recording,
			     const struct tk_recorded_thread *thread, struct tk_sample sample,
			     int64_t weight_ns)
{
	if (weight_ns <= 0)
		return;
	struct tk_samples *samples = &tk_thread_row(recording, thread)->samples;
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0,
			     (double)weight_ns / (double)recording->profile->interval_ns);
}
