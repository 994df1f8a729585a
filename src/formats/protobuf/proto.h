// Reads and writes Protocol Buffers' wire format.
//
// Reading in place through a cursor needs a fraction of the memory of generated code, which
// allocates every sample, and can say at which byte a file breaks.
#pragma once

#include "base/buffer.h"

struct tk_proto_field {
	uint64_t number;
	bool delimited;
	uint64_t value; // Unless it is delimited.
	// A delimited field's contents, or a number's own bytes. So one loop over them reads a
	// repeated number, whether it is packed or not.
	struct tk_cursor bytes;
	struct tk_cursor rest; // Private to TK_PROTO_EACH.
};

// Steps over the next field. False at the end, or if the field is malformed, which fails `in`.
bool tk_proto_next(struct tk_cursor *in, struct tk_proto_field *out);

// A message's numeric fields by their number, 0 where absent.
struct tk_proto_numbers {
	uint64_t of[16];
};

// Returns false if the message is malformed.
bool tk_proto_read_numbers(struct tk_cursor message, struct tk_proto_numbers *out);

// The first thing that is wrong in a file, so that one check covers many nested messages. Zeroed,
// it holds none.
struct tk_proto_fault {
	const char *message;
	struct tk_cursor place;
};

// Does nothing if there is a fault already. `message` must outlive it.
void tk_proto_fail(struct tk_proto_fault *fault, struct tk_cursor place, const char *message);
// "byte N: MESSAGE", or NULL if there is no fault.
TK_MUST_USE struct tokay_error *tk_proto_error(const struct tk_proto_fault *fault);

bool tk_proto_step(struct tk_proto_field *field, struct tk_proto_fault *fault);

// Loops over a message's fields. A malformed one sets `fault`, and any fault ends the loop.
#define TK_PROTO_EACH(field, message, fault) \
	for (struct tk_proto_field field = {.rest = (message)}; tk_proto_step(&field, fault);)

// Takes the next of a repeated field's numbers from its `bytes`. False at their end.
bool tk_proto_next_varint(struct tk_cursor *bytes, struct tk_proto_fault *fault, uint64_t *out);
bool tk_proto_next_fixed64(struct tk_cursor *bytes, struct tk_proto_fault *fault, uint64_t *out);

// The message's last field with that number. If there is none, its `number` and `value` are 0, and
// its `bytes` are empty.
struct tk_proto_field tk_proto_get(struct tk_cursor message, unsigned number,
				   struct tk_proto_fault *fault);

struct tk_proto_numbers tk_proto_numbers_in(struct tk_cursor message, struct tk_proto_fault *fault);

TK_INLINE double tk_proto_as_double(uint64_t bits)
{
	double number;
	memcpy(&number, &bits, sizeof number);
	return number;
}

// Writes nothing for 0, the default.
void tk_proto_put_number(struct tk_buffer *out, unsigned field, uint64_t value);
// These write 0 too, for a field whose presence has a meaning.
void tk_proto_put_varint(struct tk_buffer *out, unsigned field, uint64_t value);
void tk_proto_put_fixed64(struct tk_buffer *out, unsigned field, uint64_t value);
void tk_proto_put_double(struct tk_buffer *out, unsigned field, double value);
// Bytes that are not UTF-8 become U+FFFD.
void tk_proto_put_text(struct tk_buffer *out, unsigned field, const char *text);
// Puts the contents of `message` as a delimited field, and empties it.
void tk_proto_put_message(struct tk_buffer *out, unsigned field, struct tk_buffer *message);
