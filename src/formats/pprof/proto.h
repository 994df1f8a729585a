// Protocol Buffers' wire format, and the field numbers of pprof's profile.proto.
//
// Reading in place through a cursor needs a fraction of the memory of generated code, which
// allocates every sample, and can say at which byte a file breaks.
#pragma once

#include "base/buffer.h"

enum tk_pprof_field {
	TK_PPROF_SAMPLE_TYPE = 1,
	TK_PPROF_SAMPLE = 2,
	TK_PPROF_MAPPING = 3,
	TK_PPROF_LOCATION = 4,
	TK_PPROF_FUNCTION = 5,
	TK_PPROF_STRING = 6,
	TK_PPROF_TIME_NANOS = 9,
	TK_PPROF_DURATION_NANOS = 10,
	TK_PPROF_PERIOD_TYPE = 11,
	TK_PPROF_PERIOD = 12,
	TK_PPROF_COMMENT = 13,
	TK_PPROF_DEFAULT_SAMPLE_TYPE = 14,

	TK_PPROF_TYPE_NAME = 1,
	TK_PPROF_TYPE_UNIT = 2,

	TK_PPROF_SAMPLE_LOCATIONS = 1,
	TK_PPROF_SAMPLE_VALUES = 2,
	TK_PPROF_SAMPLE_LABEL = 3,

	TK_PPROF_LABEL_KEY = 1,
	TK_PPROF_LABEL_TEXT = 2,
	TK_PPROF_LABEL_NUMBER = 3,

	// Of a mapping, a location or a function.
	TK_PPROF_ID = 1,

	TK_PPROF_MAPPING_START = 2,
	TK_PPROF_MAPPING_LIMIT = 3,
	TK_PPROF_MAPPING_OFFSET = 4,
	TK_PPROF_MAPPING_FILE = 5,
	TK_PPROF_MAPPING_BUILD_ID = 6,
	TK_PPROF_MAPPING_HAS_FUNCTIONS = 7,

	TK_PPROF_LOCATION_MAPPING = 2,
	TK_PPROF_LOCATION_ADDRESS = 3,
	TK_PPROF_LOCATION_LINE = 4,

	TK_PPROF_LINE_FUNCTION = 1,
	TK_PPROF_LINE_NUMBER = 2,

	TK_PPROF_FUNCTION_NAME = 2,
	TK_PPROF_FUNCTION_SYSTEM_NAME = 3,
	TK_PPROF_FUNCTION_FILE = 4,
	TK_PPROF_FUNCTION_LINE = 5,
};

struct tk_proto_field {
	uint64_t number;
	bool delimited;
	uint64_t value;         // Unless it is delimited.
	struct tk_cursor bytes; // A delimited field's contents, or a varint's own bytes.
};

// Steps over the next field. False at the end, or if the field is malformed, which fails `in`.
bool tk_proto_next(struct tk_cursor *in, struct tk_proto_field *out);

// A message's numeric fields by their number, 0 where absent.
struct tk_proto_numbers {
	uint64_t of[16];
};

// Returns false if the message is malformed.
bool tk_proto_read_numbers(struct tk_cursor message, struct tk_proto_numbers *out);

// Writes nothing for 0, the default.
void tk_proto_put_number(struct tk_buffer *out, unsigned field, uint64_t value);
// Puts the contents of `message` as a delimited field, and empties it.
void tk_proto_put_message(struct tk_buffer *out, unsigned field, struct tk_buffer *message);
