// Creates a profile, adds its rows, and frees it.
#include "profile/profile.h"

struct tk_profile *tk_profile_create(void)
{
	struct tk_profile *profile = TK_NEW(struct tk_profile, 1);
	tk_intern(profile, "");
	profile->has_kinds = true;
	return profile;
}

void tk_thread_clear_events(struct tk_thread *thread)
{
	if (thread->samples.capacity)
		tk_samples_release(&thread->samples);
	TK_CLEAR(thread->markers);
	TK_CLEAR(thread->fields);
	TK_CLEAR(thread->waits);
	TK_CLEAR(thread->stream_samples);
}

void tk_profile_clear_events(struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->threads.count; i++)
		tk_thread_clear_events(&profile->threads.items[i]);
	TK_CLEAR(profile->frees);
	for (size_t i = 0; i < profile->counters.count; i++) {
		struct tk_counter *counter = &profile->counters.items[i];
		for (size_t row = 0; row < counter->points.count; row++)
			if (counter->points.items[row].time_ns >= counter->last_cleared.time_ns)
				counter->last_cleared = counter->points.items[row];
		TK_CLEAR(counter->points);
	}
}

void tk_profile_destroy(struct tk_profile *profile)
{
	if (!profile)
		return;
	tk_profile_clear_events(profile);
	tk_strings_release(&profile->strings);
	free(profile->libraries.rows.items);
	tk_index_release(&profile->libraries.index);
	free(profile->funcs.rows.items);
	tk_index_release(&profile->funcs.index);
	free(profile->frames.rows.items);
	tk_index_release(&profile->frames.index);
	tk_stacks_release(&profile->stacks);
	free(profile->warnings.items);
	free(profile->namings.items);
	free(profile->packages.items);
	free(profile->categories.items);
	free(profile->values.items);
	free(profile->processes.items);
	free(profile->threads.items);
	free(profile->counters.items);
	free(profile->wait_objects.items);
	free(profile->streams.items);
	free(profile);
}

void tk_quality_add(struct tk_quality *sum, const struct tk_quality *part)
{
	sum->lost += part->lost;
	sum->lost_markers += part->lost_markers;
	sum->missed_ns += part->missed_ns;
	sum->throttled += part->throttled;
	sum->lost_waits += part->lost_waits;
	sum->may_lack_processes |= part->may_lack_processes;
}

void tk_profile_warn(struct tk_profile *profile, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *text = tk_vformat(format, args);
	va_end(args);

	size_t known_strings = profile->strings.texts.count;
	tk_string_id warning = tk_intern(profile, text);
	for (size_t i = 0; warning.i < known_strings && i < profile->warnings.count; i++)
		if (profile->warnings.items[i].i == warning.i)
			return;
	TK_PUSH(profile->warnings, warning);
}

uint8_t tk_profile_category(struct tk_profile *profile, const char *name, const char *color)
{
	tk_string_id id = tk_intern(profile, name);
	for (size_t i = 0; i < profile->categories.count; i++)
		if (profile->categories.items[i].name.i == id.i)
			return (uint8_t)i;
	// One row is kept for the default category.
	if (profile->categories.count >= TK_NO_CATEGORY - 1)
		return TK_NO_CATEGORY;
	TK_PUSH(profile->categories, {.name = id, .color = tk_intern(profile, color)});
	return (uint8_t)(profile->categories.count - 1);
}

uint32_t tk_profile_add_process(struct tk_profile *profile, int64_t pid, const char *name)
{
	TK_PUSH(profile->processes,
		{.pid = pid, .name = tk_intern(profile, name), .end_ns = TK_NO_TIME});
	return (uint32_t)(profile->processes.count - 1);
}

uint32_t tk_profile_add_thread(struct tk_profile *profile, uint32_t process, int64_t tid,
			       const char *name)
{
	struct tk_thread thread = {
		.process = process,
		.tid = tid,
		.name = tk_intern(profile, name),
		.named = name && *name,
		.entry = TK_NO_FRAME,
		.end_ns = TK_NO_TIME,
	};
	TK_PUSH(profile->threads, thread);
	return (uint32_t)(profile->threads.count - 1);
}

uint32_t tk_profile_add_value(struct tk_profile *profile, const char *name, const char *unit,
			      double ns_per_unit)
{
	if (profile->values.count == TK_MAX_VALUES)
		return TK_NONE;
	struct tk_value value = {
		.name = tk_intern(profile, name),
		.unit = tk_intern(profile, unit),
		.ns_per_unit = ns_per_unit,
	};
	TK_PUSH(profile->values, value);
	return (uint32_t)(profile->values.count - 1);
}

tk_frame_id tk_profile_synthetic_frame(struct tk_profile *profile, const char *name)
{
	struct tk_func func = {
		.name = tk_intern(profile, name),
		.library = TK_NO_LIBRARY,
		.flags = TK_FUNC_SYNTHETIC,
	};
	return tk_frames_intern(&profile->frames,
				tk_frame_of(tk_funcs_intern(&profile->funcs, func)));
}
