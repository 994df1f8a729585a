// Turns the threads, stacks and names in a JFR chunk's pools into the profile's, once each.
#pragma once

#include "formats/jfr/chunk.h"

// Set `profile`, whose first process is the JVM, and zero the rest.
struct tk_jfr_constants {
	struct tk_profile *profile;
	struct tk_map thread_by_ids;
	struct tk_buffer text;

	// In async-profiler's chunks a "Native" frame is C code. In the JDK's it is a Java method.
	bool has_native_frames;

	// By their place in the current chunk.
	struct tk_map texts;
	struct tk_map threads;
	struct tk_map funcs;
	struct tk_map stacks;
};

void tk_jfr_constants_end_chunk(struct tk_jfr_constants *constants);
void tk_jfr_constants_release(struct tk_jfr_constants *constants);

// Empty if the value has no text.
tk_string_id tk_jfr_text(struct tk_jfr_constants *constants, struct tk_jfr_value value);
// What happens on no thread goes to one named "JVM".
uint32_t tk_jfr_thread(struct tk_jfr_constants *constants, struct tk_jfr_value thread);
// None if there is no trace, or it has no frames.
tk_stack_id tk_jfr_stack(struct tk_jfr_constants *constants, struct tk_jfr_value trace);
