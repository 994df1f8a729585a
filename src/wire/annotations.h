// The records in which a program describes itself. Their strings follow one another, each with its
// zero.
#pragma once

#include "wire/labels.h"
#include "wire/records.h"

enum {
	TK_RECORD_LABEL = 32, // In either ring, before the first record there that uses its key.
	// In the event ring.
	TK_RECORD_MARKER,
	TK_RECORD_SPAN_END,
	TK_RECORD_COUNTER,
	TK_RECORD_THREAD_NAME,
	TK_RECORD_SUSPENSION,
};

// A label's frame key is a hash of its text and site, under a module number that no module has.
#define TK_FRAME_KEY_LABEL (UINT64_C(3) << 62)

TK_INLINE bool tk_frame_key_is_label(uint64_t frame_key)
{
	return frame_key >= TK_FRAME_KEY_LABEL;
}

struct tk_label_record {
	struct tk_record record;
	uint64_t frame_key;
	uint64_t site; // The frame key of the call that pushed it, or 0.
	char text[TK_LABEL_TEXT_BYTES];
};

enum tk_marker_flag {
	TK_MARKER_INTERVAL = 1 << 0,
	TK_MARKER_OPEN = 1 << 1, // A TK_RECORD_SPAN_END will end it.
	TK_MARKER_TRUNCATED = 1 << 2,
};

struct tk_wire_field {
	uint64_t type; // enum tokay_field_type
	uint64_t bits;
};

// After it come its fields; its stack's frame keys, innermost first; its name, category and text;
// and each field's key and, if it has one, text.
struct tk_marker_record {
	struct tk_record record;
	uint64_t start_ns;
	union {
		uint64_t end_ns;
		uint64_t span;
	};
	uint32_t field_count;
	uint32_t depth;
};

struct tk_span_end_record {
	struct tk_record record;
	uint64_t span;
	uint64_t end_ns;
};

enum tk_counter_flag {
	TK_COUNTER_CUMULATIVE = 1 << 0,
};

struct tk_counter_record {
	struct tk_record record;
	uint64_t time_ns;
	double value;
	char strings[]; // Its name and unit.
};

struct tk_thread_name_record {
	struct tk_record record;
	int32_t tid; // Any thread of the process.
	char name[];
};

// A runtime's own task was on no thread for a while: see record/model/suspended.h. Its flags may
// have TK_MARKER_TRUNCATED.
struct tk_suspension_record {
	struct tk_record record;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t weight_ns;
	uint64_t depth;
	uint64_t frame_keys[]; // Innermost first. The name of the made-up thread follows them.
};
