// Protocol Buffers' wire format.
#include "formats/protobuf/proto.h"

enum {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_DELIMITED = 2,
	WIRE_FIXED32 = 5,
	WIRE_BITS = 3,
};

bool tk_proto_next(struct tk_cursor *in, struct tk_proto_field *out)
{
	if (in->failed || !tk_cursor_left(in))
		return false;
	uint64_t tag = tk_cursor_uleb(in);
	*out = (struct tk_proto_field){.number = tag >> WIRE_BITS, .bytes = *in};
	out->bytes.end = in->at;
	switch (tag & ((1 << WIRE_BITS) - 1)) {
	case WIRE_VARINT:
		out->value = tk_cursor_uleb(in);
		out->bytes.end = in->at;
		break;
	case WIRE_FIXED64:
		out->value = tk_cursor_u64(in);
		break;
	case WIRE_DELIMITED:
		out->delimited = true;
		out->bytes = tk_cursor_take(in, tk_cursor_uleb(in));
		break;
	case WIRE_FIXED32:
		out->value = tk_cursor_u32(in);
		break;
	default:
		in->failed = true;
	}
	in->failed |= !out->number;
	return !in->failed;
}

bool tk_proto_read_numbers(struct tk_cursor message, struct tk_proto_numbers *out)
{
	*out = (struct tk_proto_numbers){0};
	for (struct tk_proto_field field; tk_proto_next(&message, &field);)
		if (field.number < TK_COUNT(out->of))
			out->of[field.number] = field.value;
	return !message.failed;
}

void tk_proto_put_number(struct tk_buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	tk_buffer_uleb(out, field << WIRE_BITS | WIRE_VARINT);
	tk_buffer_uleb(out, value);
}

void tk_proto_put_message(struct tk_buffer *out, unsigned field, struct tk_buffer *message)
{
	tk_buffer_uleb(out, field << WIRE_BITS | WIRE_DELIMITED);
	tk_buffer_uleb(out, message->size);
	tk_buffer_put(out, message->data, message->size);
	message->size = 0;
}
