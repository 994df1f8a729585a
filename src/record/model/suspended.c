// Keeps the made-up threads that hold suspended time.
#include "record/model/suspended.h"

#include "record/model/samples.h"

// The remembered row is checked first, since a new segment starts without these threads.
static uint32_t row_of(struct tk_recording *recording, struct tk_recorded_process *process,
		       const struct tk_suspension *suspension)
{
	struct tk_profile *profile = recording->profile;
	tk_string_id name = tk_intern(profile, suspension->thread_name);
	for (size_t tried = 0; tried <= profile->threads.count; tried++) {
		uint32_t row = tried ? (uint32_t)tried - 1 : process->suspended_row;
		const struct tk_thread *thread =
			row < profile->threads.count ? &profile->threads.items[row] : NULL;
		if (thread && thread->process == process->row && !thread->tid &&
		    thread->name.i == name.i)
			return row;
	}
	uint32_t row = tk_profile_add_thread(profile, process->row, 0, suspension->thread_name);
	struct tk_thread *thread = &profile->threads.items[row];
	thread->start_ns = thread->end_ns = suspension->start_ns;
	thread->main = false;
	thread->left_out = recording->thread_filter;
	return row;
}

void tk_process_add_suspension(struct tk_recording *recording, struct tk_recorded_process *process,
			       struct tk_suspension suspension)
{
	int64_t length_ns = suspension.end_ns - suspension.start_ns;
	if (length_ns <= 0)
		return;
	uint32_t row = process->suspended_row = row_of(recording, process, &suspension);
	struct tk_thread *thread = &recording->profile->threads.items[row];
	thread->start_ns = TK_MIN(thread->start_ns, suspension.start_ns);
	thread->end_ns = TK_MAX(thread->end_ns, suspension.end_ns);
	tk_recording_add_sample(
		recording, row,
		(struct tk_sample){suspension.start_ns, length_ns, suspension.stack, TK_BLOCKED},
		suspension.weight_ns ? suspension.weight_ns : length_ns);
}
