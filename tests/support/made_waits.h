// Recordings with waits, made by hand. Times are in milliseconds.
#pragma once

#include "profile/prepare.h"

#define MS INT64_C(1000000)
#define NOBODY TK_NONE

static inline struct tk_profile *new_recording(void)
{
	struct tk_profile *profile = tk_profile_create();
	profile->format = tk_intern(profile, "tokay");
	profile->interval_ns = MS;
	tk_profile_add_value(profile, "samples", "samples", MS);
	return profile;
}

// Words are NAME or NAME@LIBRARY, from the root.
static inline tk_stack_id made_stack(struct tk_profile *profile, const char *names)
{
	TK_AUTO(free) char *text = tk_strdup(names);
	tk_stack_id stack = TK_NO_STACK;
	for (char *rest = text; *names && rest;) {
		char *library = strsep(&rest, " "), *name = strsep(&library, "@");
		struct tk_library row = {tk_intern(profile, library ? library : "app")};
		struct tk_func func = {tk_intern(profile, name),
				       tk_libraries_intern(&profile->libraries, row)};
		struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
		frame.library = func.library;
		stack = tk_stacks_intern(&profile->stacks, stack,
					 tk_frames_intern(&profile->frames, frame));
	}
	return stack;
}

// Another thread of the last process. Its tid is 100 plus its index.
static inline uint32_t made_thread(struct tk_profile *profile, const char *name, int from, int to)
{
	uint32_t index = tk_profile_add_thread(profile, (uint32_t)profile->processes.count - 1,
					       100 + (int64_t)profile->threads.count, name);
	profile->threads.items[index].named = true;
	profile->threads.items[index].start_ns = from * MS;
	profile->threads.items[index].end_ns = to * MS;
	return index;
}

// The main thread of a new process, which the thread `parent` has started.
static inline uint32_t made_process(struct tk_profile *profile, const char *name, uint32_t parent,
				    int from, int to)
{
	uint32_t row = tk_profile_add_process(profile, 100 + (int64_t)profile->threads.count, name);
	struct tk_process *process = &profile->processes.items[row];
	process->parent_pid = parent == NOBODY ? 1 : 100 + parent;
	process->start_ns = from * MS;
	process->end_ns = to * MS;
	uint32_t main = made_thread(profile, name, from, to);
	profile->threads.items[main].main = true;
	return main;
}

// A sample for each millisecond if it runs, and otherwise one for all the time.
static inline void spend(struct tk_profile *profile, uint32_t thread, int from, int to,
			 enum tk_state state, const char *names)
{
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	tk_stack_id stack = made_stack(profile, names);
	for (int at = from; state == TK_RUNNING && at < to; at++)
		tk_samples_add(samples, (struct tk_sample){at * MS, 0, stack});
	if (state == TK_RUNNING)
		return;
	struct tk_sample sample = {from * MS, (to - from) * MS, stack, state};
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, to - from);
}

static inline uint32_t made_object(struct tk_profile *profile, enum tk_wait_kind kind,
				   uint64_t address, const char *name, uint32_t peer)
{
	TK_PUSH(profile->wait_objects, {(uint8_t)kind, 0, address, tk_intern(profile, name), peer});
	return (uint32_t)profile->wait_objects.count - 1;
}

// A blocked sample and its wait. The result lasts until the thread's next wait is added.
static inline struct tk_wait *wait_for(struct tk_profile *profile, uint32_t thread, int from,
				       int to, const char *names, uint32_t object, uint32_t waker,
				       const char *waker_names)
{
	spend(profile, thread, from, to, TK_BLOCKED, names);
	struct tk_thread *row = &profile->threads.items[thread];
	TK_PUSH(row->waits,
		{from * MS, to * MS, 0, 1, object, waker, made_stack(profile, waker_names)});
	return &row->waits.items[row->waits.count - 1];
}

// As a report would find it.
static inline struct tk_profile *opened(struct tk_profile *profile)
{
	if (tk_profile_finish(profile) || tk_profile_prepare(profile, NULL))
		abort();
	return profile;
}
