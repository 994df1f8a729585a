// Copies threads from one profile to another, with just the table rows that they use.
#pragma once

#include "profile/profile.h"

typedef TK_ARRAY(uint32_t) tk_rows;

// Set the first fields, and zero the rest.
struct tk_copier {
	const struct tk_profile *from;
	struct tk_profile *to;
	// The bits to flip in each flow id, so that it does not collide with those of `to`.
	int64_t flow_mask;
	// Distinct functions stay distinct, even if `rewrite` makes them equal. Otherwise they are
	// merged with equal ones in `to`.
	bool keep_funcs_apart;
	bool keep_libraries_apart;
	// `to` holds the segments before `from`, so skip the live blocks that `from` repeats.
	bool skip_repeated;
	// If not NULL, gives the text to use instead. A symbol is a name that came from a binary.
	const char *(*rewrite)(void *context, const char *text, bool symbol);
	void *context;

	// For each row of `from`, its row in `to` plus one, or 0 until it is copied.
	uint32_t *strings[2];
	uint32_t *libraries;
	uint32_t *funcs;
	uint32_t *frames;
	uint32_t *stacks;
	uint8_t categories[TK_NO_CATEGORY + 1];
	uint32_t streams[TK_MAX_STREAMS]; // Its row in `to`, or TK_NONE if there was no room.
	tk_rows path;
	// For each row of `from`, its row in `to`, or TK_NONE. The caller may set an entry
	// beforehand, to continue that row of `to`: its description is replaced, and the events are
	// appended.
	tk_rows process_rows;
	tk_rows thread_rows;
	tk_rows counter_rows;
};

// TK_AUTO(copier) calls it.
void tk_copier_release(struct tk_copier *copier);
#define tk_auto_copier tk_copier_release

tk_string_id tk_copy_string(struct tk_copier *copier, tk_string_id id);

// Copies the categories and streams. The functions that follow need it.
void tk_copy_begin(struct tk_copier *copier);

// None stays none.
tk_library_id tk_copy_library(struct tk_copier *copier, tk_library_id id);
tk_frame_id tk_copy_frame(struct tk_copier *copier, tk_frame_id id);
tk_stack_id tk_copy_stack(struct tk_copier *copier, tk_stack_id id);
struct tk_field tk_copy_field(struct tk_copier *copier, struct tk_field field);
// Its fields are the caller's to copy.
struct tk_marker tk_copy_marker(struct tk_copier *copier, struct tk_marker marker);

// A process comes before its threads and counters. A sample's value `i` goes to `values[i]`.
void tk_copy_process(struct tk_copier *copier, uint32_t row);
void tk_copy_thread(struct tk_copier *copier, uint32_t row, const uint32_t *values);
void tk_copy_counter(struct tk_copier *copier, uint32_t row);

// Calls tk_copy_begin if need be, and copies all processes, threads, counters and waits. Call it
// once.
void tk_copy_threads(struct tk_copier *copier, const uint32_t *values);
