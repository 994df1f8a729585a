// Drops the events of the threads that are not wanted.
#include "record/output/thread_choice.h"

#include "base/buffer.h"

enum {
	MOST_NAMES_TOLD = 20,
};

static bool matches(const struct tk_recording *recording, uint32_t row)
{
	const struct tk_profile *profile = recording->profile;
	const struct tk_thread *thread = &profile->threads.items[row];
	return tk_thread_filter_takes(recording->thread_filter,
				      (struct tk_thread_facts){
					      .name = tk_string(profile, thread->name),
					      .pid = profile->processes.items[thread->process].pid,
					      .tid = thread->tid,
					      .index = row,
				      });
}

void tk_choose_threads(struct tk_recording *recording)
{
	struct tk_profile *profile = recording->profile;
	for (uint32_t row = 0; recording->thread_filter && row < profile->threads.count; row++) {
		struct tk_thread *thread = &profile->threads.items[row];
		if (!thread->samples.count && !thread->markers.count && !thread->waits.count &&
		    !thread->stream_samples.count)
			continue;
		bool matched = matches(recording, row);
		recording->filter_matched |= matched;
		if (matched || thread->main)
			thread->left_out = false;
		else
			tk_thread_clear_events(thread);
	}
}

void tk_tell_unmatched_filter(struct tk_recording *recording)
{
	struct tk_profile *profile = recording->profile;
	tk_choose_threads(recording);
	if (!recording->thread_filter || recording->filter_matched)
		return;
	TK_AUTO(buffer) struct tk_buffer names = {0};
	TK_AUTO(map) struct tk_map told = {0};
	for (size_t row = 0; row < profile->threads.count; row++) {
		tk_string_id name = profile->threads.items[row].name;
		if (tk_map_get(&told, name.i) != TK_NONE || told.entries.count > MOST_NAMES_TOLD)
			continue;
		tk_buffer_text(&names, told.entries.count ? ", " : "");
		tk_buffer_text(&names, told.entries.count < MOST_NAMES_TOLD
					       ? tk_string(profile, name)
					       : "and more");
		*tk_map_slot(&told, name.i) = 0;
	}
	tk_profile_warn(profile,
			"--threads matched no thread, so only main threads were recorded; there "
			"were: %s",
			tk_buffer_string(&names));
}
