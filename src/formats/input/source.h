// Where an input gets its bytes: a file, memory, or a decoder over another input.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tk_input;

struct tk_source {
	// Returns how many bytes it wrote; 0 at the end, or after it sets `in->error` or `in->cut`.
	size_t (*read)(struct tk_input *in, char *to, size_t room);
	void (*close)(void *state);
	unsigned max_ratio; // For gzip and zstd; 0 for any other source.
	// For a stream that is put together from parts of a file; NULL for any other.
	uint64_t (*file_offset_of)(const struct tk_input *in, uint64_t offset);
};

// The new input owns `state` and `below`, which may be NULL.
struct tk_input *tk_input_create(const struct tk_source *source, void *state,
				 struct tk_input *below);

// Puts over `in` the decoders that its first bytes call for.
struct tk_input *tk_input_decode(struct tk_input *in);
