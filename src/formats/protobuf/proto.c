// Protocol Buffers' wire format.
#include "formats/protobuf/proto.h"

#include "base/text.h"

enum {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_DELIMITED = 2,
	WIRE_FIXED32 = 5,
	WIRE_BITS = 3,
};

// Most tags, lengths and numbers have one byte.
TK_INLINE uint64_t read_varint(struct tk_cursor *in)
{
	return TK_LIKELY(in->at < in->end && *in->at < 0x80) ? *in->at++ : tk_cursor_uleb(in);
}

// It leaves `out->rest` alone, so that may be `in`.
TK_INLINE bool read_field(struct tk_cursor *in, struct tk_proto_field *out)
{
	if (in->failed || !tk_cursor_left(in))
		return false;
	uint64_t tag = read_varint(in), value = 0;
	const uint8_t *start = in->at;
	unsigned type = tag & ((1 << WIRE_BITS) - 1);
	if (type == WIRE_VARINT) {
		value = read_varint(in);
	} else if (type == WIRE_DELIMITED) {
		uint64_t size = read_varint(in);
		start = in->at;
		tk_cursor_bytes(in, size);
	} else if (type == WIRE_FIXED64) {
		value = tk_cursor_u64(in);
	} else if (type == WIRE_FIXED32) {
		value = tk_cursor_u32(in);
	} else {
		in->failed = true;
	}
	out->number = tag >> WIRE_BITS;
	out->delimited = type == WIRE_DELIMITED;
	out->value = value;
	in->failed |= !out->number;
	out->bytes = (struct tk_cursor){in->origin, start, in->at, in->failed};
	return !in->failed;
}

bool tk_proto_next(struct tk_cursor *in, struct tk_proto_field *out)
{
	return read_field(in, out);
}

bool tk_proto_read_numbers(struct tk_cursor message, struct tk_proto_numbers *out)
{
	*out = (struct tk_proto_numbers){0};
	for (struct tk_proto_field field; tk_proto_next(&message, &field);)
		if (field.number < TK_COUNT(out->of))
			out->of[field.number] = field.value;
	return !message.failed;
}

void tk_proto_fail(struct tk_proto_fault *fault, struct tk_cursor place, const char *message)
{
	if (!fault->message)
		*fault = (struct tk_proto_fault){message, place};
}

struct tokay_error *tk_proto_error(const struct tk_proto_fault *fault)
{
	return fault->message ? tk_error_at(&fault->place, "%s", fault->message) : NULL;
}

TK_INLINE bool is_sound(const struct tk_cursor *in, struct tk_proto_fault *fault)
{
	if (TK_UNLIKELY(in->failed))
		tk_proto_fail(fault, *in, "a protobuf message is malformed");
	return !fault->message;
}

bool tk_proto_step(struct tk_proto_field *field, struct tk_proto_fault *fault)
{
	bool found = read_field(&field->rest, field);
	return is_sound(&field->rest, fault) && found;
}

bool tk_proto_next_varint(struct tk_cursor *bytes, struct tk_proto_fault *fault, uint64_t *out)
{
	if (!tk_cursor_left(bytes))
		return false;
	*out = tk_cursor_uleb(bytes);
	return is_sound(bytes, fault);
}

bool tk_proto_next_fixed64(struct tk_cursor *bytes, struct tk_proto_fault *fault, uint64_t *out)
{
	if (!tk_cursor_left(bytes))
		return false;
	*out = tk_cursor_u64(bytes);
	return is_sound(bytes, fault);
}

struct tk_proto_field tk_proto_get(struct tk_cursor message, unsigned number,
				   struct tk_proto_fault *fault)
{
	struct tk_proto_field found = {.bytes = message};
	found.bytes.end = message.at;
	TK_PROTO_EACH(field, message, fault)
		if (field.number == number)
			found = field;
	return found;
}

struct tk_proto_numbers tk_proto_numbers_in(struct tk_cursor message, struct tk_proto_fault *fault)
{
	struct tk_proto_numbers numbers = {0};
	TK_PROTO_EACH(field, message, fault)
		if (field.number < TK_COUNT(numbers.of))
			numbers.of[field.number] = field.value;
	return numbers;
}

void tk_proto_put_number(struct tk_buffer *out, unsigned field, uint64_t value)
{
	if (value)
		tk_proto_put_varint(out, field, value);
}

void tk_proto_put_varint(struct tk_buffer *out, unsigned field, uint64_t value)
{
	tk_buffer_uleb(out, field << WIRE_BITS | WIRE_VARINT);
	tk_buffer_uleb(out, value);
}

void tk_proto_put_fixed64(struct tk_buffer *out, unsigned field, uint64_t value)
{
	tk_buffer_uleb(out, field << WIRE_BITS | WIRE_FIXED64);
	tk_buffer_put(out, &value, sizeof value);
}

void tk_proto_put_double(struct tk_buffer *out, unsigned field, double value)
{
	tk_buffer_uleb(out, field << WIRE_BITS | WIRE_FIXED64);
	tk_buffer_put(out, &value, sizeof value);
}

void tk_proto_put_text(struct tk_buffer *out, unsigned field, const char *text)
{
	TK_AUTO(buffer) struct tk_buffer valid = {0};
	for (const char *end = text + strlen(text); text < end;)
		tk_put_utf8(&valid, tk_utf8_next(&text, end));
	tk_proto_put_message(out, field, &valid);
}

void tk_proto_put_message(struct tk_buffer *out, unsigned field, struct tk_buffer *message)
{
	tk_buffer_uleb(out, field << WIRE_BITS | WIRE_DELIMITED);
	tk_buffer_uleb(out, message->size);
	tk_buffer_put(out, message->data, message->size);
	message->size = 0;
}
