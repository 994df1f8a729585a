// Copies threads from one profile to another, with just the table rows that they use.
#pragma once

#include "profile/profile.h"

// Set the first fields, and zero the rest.
struct tk_copier {
	const struct tk_profile *from; // Finished.
	struct tk_profile *to;
	int64_t flow_mask; // The bits to flip in each flow id, so that it does not meet those of
			   // `to`.
	// Functions that are apart stay so, even if they come to look alike. Otherwise they are
	// matched with those that `to` has.
	bool keep_funcs_apart;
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
	TK_ARRAY(uint32_t) path;
};

// TK_AUTO(copier) calls it.
void tk_copier_release(struct tk_copier *copier);
#define tk_auto_copier tk_copier_release

tk_string_id tk_copy_string(struct tk_copier *copier, tk_string_id id);

// Appends all categories, processes, threads and counters, with their events. A sample's value `i`
// goes to `values[i]`. Call it once.
void tk_copy_threads(struct tk_copier *copier, const uint32_t *values);
