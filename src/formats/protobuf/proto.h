// Reads and writes Protocol Buffers' wire format.
//
// Reading in place through a cursor needs a fraction of the memory of generated code, which
// allocates every sample, and can say at which byte a file breaks.
#pragma once

#include "base/buffer.h"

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
