// The processes and threads of a Chrome trace, whose names and order may come at any point in it.
#pragma once

#include "base/map.h"
#include "formats/chrome/event.h"

struct tk_trace_process {
	struct tk_trace_id pid;
	tk_string_id name;
	tk_string_id labels;
	double sort_index;
	bool sampled;
	bool used;
	uint32_t index; // In the profile, once added.
};

struct tk_trace_thread {
	uint32_t process;
	struct tk_trace_id tid;
	tk_string_id name;
	double sort_index;
	bool sampled;
	bool used; // It has more than a name.
	uint32_t index;
};

// Zeroed, it is empty.
struct tk_trace_tracks {
	TK_ARRAY(struct tk_trace_process) processes;
	TK_ARRAY(struct tk_trace_thread) threads;
	struct tk_map process_by_pid;
	struct tk_map thread_by_ids;
};

void tk_trace_tracks_release(struct tk_trace_tracks *tracks);

// The row of the event's process, or thread, which is added if it is new.
uint32_t tk_trace_process_of(struct tk_trace_tracks *tracks, const struct tk_trace_event *event);
uint32_t tk_trace_thread_of(struct tk_trace_tracks *tracks, const struct tk_trace_event *event);

void tk_trace_mark_sampled(struct tk_trace_tracks *tracks, uint32_t thread);

// Adds those that are used to the profile, in the order that the trace asks for and otherwise with
// the sampled ones first, and sets their `index`.
void tk_trace_tracks_add(struct tk_trace_tracks *tracks, struct tk_profile *profile);
