// Samples of things other than time: allocations, and perf events such as page faults.
//
// They are kept apart from a thread's samples of time, so no report of time sees them.
// analysis/memory/view.h turns them into the values that --value chooses.
#pragma once

#include "profile/tables.h"

struct tk_profile;

enum {
	TK_MAX_STREAMS = 64,
};

// docs/file-format.md fixes the numbers.
enum tk_stream_kind {
	TK_STREAM_EVENT,    // A perf event.
	TK_STREAM_HEAP,     // The blocks of malloc and its relatives.
	TK_STREAM_MAPPINGS, // Anonymous memory that the program mapped itself.
	// A runtime's heap or a program's own pool. Its blocks lie in memory of another stream.
	TK_STREAM_NESTED_HEAP,
};

struct tk_stream {
	tk_string_id name; // "malloc", "mmap", "Java", "page-faults".
	uint8_t kind;      // Of enum tk_stream_kind.
	uint64_t interval; // The mean bytes or events between two samples; 0 if all were taken.
	uint64_t lost;     // Samples and frees that were taken but not kept.
};

struct tk_stream_sample {
	int64_t time_ns;
	int64_t free_ns; // When the block was freed; TK_NO_TIME if it was not, or is no block.
	// The number by which a later struct tk_free refers to the block, or 0. It is unique in a
	// recording, and 0 once the profile is finished.
	uint64_t id;
	uint64_t size; // The block's bytes, or the events since the last sample.
	// How many like it the sample stands for: 1 over the chance that it was taken.
	double weight;
	tk_stack_id stack;
	uint8_t stream;
	// It holds memory, but counts as no allocation: it is the rest of a mapping that was partly
	// unmapped, or it was allocated in a pause or in an earlier segment of the recording.
	bool inherited;
	bool repeated; // An earlier segment has it too. See profile/segments.h.
};

typedef TK_ARRAY(struct tk_stream_sample) tk_stream_samples;

struct tk_free {
	uint64_t id;
	int64_t time_ns;
};

TK_INLINE bool tk_stream_is_memory(const struct tk_stream *stream)
{
	return stream->kind != TK_STREAM_EVENT;
}

// The bytes or events that a sample stands for.
TK_INLINE double tk_stream_sample_amount(const struct tk_stream_sample *sample)
{
	return (double)sample->size * sample->weight;
}

// The weight of a block that was sampled by bytes, with exponential gaps of mean `interval`.
double tk_sampling_weight(uint64_t size, uint64_t interval);

// The row of the stream with that name and kind, added if it is new. TK_NONE if there are
// TK_MAX_STREAMS already.
uint32_t tk_profile_stream(struct tk_profile *profile, const char *name, enum tk_stream_kind kind,
			   uint64_t interval);

// Whether allocations were recorded, even if there were none.
bool tk_profile_has_allocations(const struct tk_profile *profile);

// Gives each block the time of its free, and keeps only the frees whose blocks are not in this
// profile.
void tk_profile_match_frees(struct tk_profile *profile);

// A step of tk_profile_finish(). Matches the frees, drops the rest, and sorts by time. With
// `newly_named`, it also takes operator new and the like off the end of each stack.
void tk_profile_finish_streams(struct tk_profile *profile, bool newly_named);
