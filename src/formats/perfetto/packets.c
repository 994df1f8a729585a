// A trace is a protobuf message with one repeated field, the packet. A compressed packet holds a
// trace in turn.
#include "formats/perfetto/packets.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "formats/perfetto/fields.h"

enum {
	PACKET_TAG = 0x0a,
	STEP_BYTES = 64 << 10,
};

void tk_pf_packets_release(struct tk_pf_packets *packets)
{
	for (size_t i = 0; i < packets->unpacked.count; i++)
		tk_buffer_release(&packets->unpacked.items[i]);
	free(packets->unpacked.items);
}

// These two stop soon after `most` bytes, and return whether the data is whole.

static bool unpack_zlib(struct tk_cursor data, uint64_t most, struct tk_buffer *out)
{
	z_stream stream = {.next_in = data.at, .avail_in = (uInt)tk_cursor_left(&data)};
	int status = inflateInit2(&stream, MAX_WBITS + 32); // With the header of zlib or of gzip.
	while (status == Z_OK && out->size <= most) {
		stream.next_out = (Bytef *)tk_buffer_reserve(out, STEP_BYTES);
		stream.avail_out = STEP_BYTES;
		status = inflate(&stream, Z_NO_FLUSH);
		out->size += STEP_BYTES - stream.avail_out;
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool unpack_zstd(struct tk_cursor data, uint64_t most, struct tk_buffer *out)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	if (!context)
		tk_out_of_memory();
	ZSTD_inBuffer from = {data.at, tk_cursor_left(&data)};
	size_t status;
	bool more;
	do {
		ZSTD_outBuffer to = {tk_buffer_reserve(out, STEP_BYTES), STEP_BYTES};
		status = ZSTD_decompressStream(context, &to, &from);
		out->size += to.pos;
		more = from.pos < from.size || (status && to.pos == to.size);
	} while (more && !ZSTD_isError(status) && out->size <= most);
	ZSTD_freeDCtx(context);
	return !more && !status;
}

static struct tokay_error *unpack(struct tk_pf_packets *packets, const struct tk_proto_field *field)
{
	uint64_t limit = TK_MIN(TK_HELD_FREE_BYTES + packets->disk_bytes * TK_MAX_UNPACKED_RATIO,
				TK_MAX_WHOLE_BYTES);
	uint64_t most = limit - packets->unpacked_bytes;
	TK_PUSH(packets->unpacked, {0});
	struct tk_buffer *out = &packets->unpacked.items[packets->unpacked.count - 1];
	bool whole = field->number == TK_PF_PACKET_ZLIB ? unpack_zlib(field->bytes, most, out)
							: unpack_zstd(field->bytes, most, out);
	if (out->size > most)
		return tk_error_at(&field->bytes,
				   "the compressed packets unpack to more than the limit of %d "
				   "times the file's size, or of %d GiB",
				   TK_MAX_UNPACKED_RATIO, (int)(TK_MAX_WHOLE_BYTES >> 30));
	if (!whole)
		return tk_error_at(&field->bytes, "a compressed packet is damaged");
	packets->unpacked_bytes += out->size;
	out->capacity = out->size + 1;
	TK_RESIZE(out->data, out->capacity);
	return NULL;
}

// The field that has compressed packets; its number is 0 if there is none.
static struct tk_proto_field find_compressed(struct tk_cursor packet, struct tk_proto_fault *fault)
{
	TK_PROTO_EACH(field, packet, fault)
		if (field.number == TK_PF_PACKET_ZLIB || field.number == TK_PF_PACKET_ZSTD)
			return field;
	return (struct tk_proto_field){0};
}

static void visit_unpacked(const struct tk_buffer *trace, struct tk_proto_fault *fault,
			   tk_pf_visitor *visit, void *context)
{
	TK_PROTO_EACH(field, tk_cursor_over(trace->data, trace->size), fault) {
		if (find_compressed(field.bytes, fault).number)
			tk_proto_fail(fault, field.bytes, "a packet is compressed twice");
		else if (field.number == TK_PF_TRACE_PACKET)
			visit(context, field.bytes);
	}
}

struct tokay_error *tk_pf_packets_visit(struct tk_pf_packets *packets, tk_pf_visitor *visit,
					void *context)
{
	struct tk_cursor in = packets->file;
	size_t next_unpacked = 0;
	for (struct tk_proto_field packet; tk_cursor_left(&in);) {
		if (*in.at != PACKET_TAG)
			return tk_error_at(&in, "a packet should start here, and none does");
		if (!tk_proto_next(&in, &packet))
			break;
		packets->whole_bytes = tk_cursor_offset(&in);
		struct tk_proto_field compressed = find_compressed(packet.bytes, packets->fault);
		if (!compressed.number) {
			visit(context, packet.bytes);
			TK_TRY(tk_proto_error(packets->fault));
			continue;
		}
		if (next_unpacked == packets->unpacked.count)
			TK_TRY(unpack(packets, &compressed));
		visit_unpacked(&packets->unpacked.items[next_unpacked++], packets->fault, visit,
			       context);
		TK_TRY(tk_error_within(tk_proto_error(packets->fault),
				       "in the compressed packet at byte %zu",
				       tk_cursor_offset(&packet.bytes)));
	}
	return NULL;
}

// Whether a packet's field is one that most traces have early, and few other files would seem to.
static bool is_telling(const struct tk_proto_field *field)
{
	if (!field->delimited)
		return field->number == TK_PF_PACKET_SEQUENCE;
	struct tk_proto_numbers numbers;
	switch (field->number) {
	case TK_PF_PACKET_ZLIB:
	case TK_PF_PACKET_ZSTD:
	case TK_PF_PACKET_TRACK:
		return true;
	case TK_PF_PACKET_FTRACE:
	case TK_PF_PACKET_PROCESS_TREE:
	case TK_PF_PACKET_CLOCK_SNAPSHOT:
	case TK_PF_PACKET_TRACK_EVENT:
		return field->bytes.failed || tk_proto_read_numbers(field->bytes, &numbers);
	default:
		return false;
	}
}

static bool is_text(const char *head, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((uint8_t)head[i] < ' ' && (!head[i] || !strchr("\t\r\n\033", head[i])))
			return false;
	return true;
}

// The format has no magic number, and its first byte is a newline's. So its first packets must be
// sound, and the file must not be text. The last packet at hand may be cut.
enum tk_match tk_pf_recognise(const char *head, size_t size)
{
	enum {
		PACKETS_TRIED = 16
	};
	struct tk_cursor in = tk_cursor_over(head, size);
	for (int i = 0; i < PACKETS_TRIED && tk_cursor_u8(&in) == PACKET_TAG; i++) {
		uint64_t length = tk_cursor_uleb(&in);
		bool cut = length > tk_cursor_left(&in), telling = false;
		struct tk_cursor packet = tk_cursor_take(&in, cut ? tk_cursor_left(&in) : length);
		struct tk_proto_field field = {0};
		while (tk_proto_next(&packet, &field))
			telling |= is_telling(&field);
		if (packet.failed && !cut)
			break;
		if (telling || (cut && field.delimited && is_telling(&field)))
			return is_text(head, size) ? TK_MATCH_NO : TK_MATCH_SURE;
	}
	return TK_MATCH_NO;
}
