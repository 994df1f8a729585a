// An ART method trace as its file has it: for each thread, the entries into methods and the exits.
#pragma once

#include "base/map.h"
#include "formats/importer.h"

enum tk_art_clock {
	TK_ART_CLOCK_UNKNOWN,
	TK_ART_CLOCK_WALL,
	TK_ART_CLOCK_CPU,
	TK_ART_CLOCK_DUAL,
};

// Both times wrap after 71 minutes. A trace with one clock has that clock's time in both.
struct tk_art_event {
	uint32_t method; // A row of the trace's `methods`.
	uint32_t cpu_us;
	uint32_t wall_us;
	bool is_exit;
};

struct tk_art_method {
	uint32_t id;
	tk_frame_id frame; // None if the file does not name the method.
};

struct tk_art_thread {
	uint32_t id;
	tk_string_id name;
	TK_ARRAY(struct tk_art_event) events;
};

// Zeroed, it is empty.
struct tk_art_trace {
	enum tk_art_clock clock;
	int64_t pid;
	int64_t elapsed_ns; // 0 if unknown.
	TK_ARRAY(struct tk_art_method) methods;
	TK_ARRAY(struct tk_art_thread) threads;
	struct tk_map method_by_id;
	struct tk_map thread_by_id;
};

// Gives the profile a thread for each of the trace's, with a sample for each stretch of time
// between two events. Frees the events.
void tk_art_build(struct tk_art_trace *trace, struct tk_profile *profile);
