// Keeps a small compressed file from taking much time or memory. formats/input/limits.h has the
// numbers.
#pragma once

#include "base/error.h"

// What one layer of an input has used. Zeroed, that is nothing.
struct tk_expansion {
	bool nested; // Its bytes are compressed data in their turn.
	uint64_t
		extra_bytes; // What its reader has counted for parts that take long for their size.
	uint64_t heap_before; // What the process had allocated when the layer was opened.

	// As of the last check.
	uint64_t packed;
	uint64_t unpacked;
	uint64_t excess; // The unpacked bytes that the ratio has not covered.
};

// How far a layer has come.
struct tk_expansion_state {
	uint64_t packed; // Read from the file.
	uint64_t unpacked;
	uint64_t held;         // The unpacked bytes that the reader still needs.
	uint64_t window_bytes; // The memory that holds them.
	unsigned max_ratio;
};

// Call it once a layer's decoders have allocated their windows.
void tk_expansion_start(struct tk_expansion *used);

// Call it before each read of a layer that is, or lies over, gzip or zstd.
TK_MUST_USE struct tokay_error *tk_expansion_check(struct tk_expansion *used,
						   struct tk_expansion_state now);
