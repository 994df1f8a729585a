// Reads the stream of records in perf.data.
//
// perf empties each CPU's ring buffer in turn, and then writes PERF_RECORD_FINISHED_ROUND. No
// record of a later round is older than the newest of the round before last, so up to there, all
// can be sorted and passed on.
#include "formats/perf_data/records.h"

#include <inttypes.h>
#include <zstd.h>

#include "formats/input/limits.h"
#include "perf/queue.h"

enum {
	// Past this, the older half is passed on without waiting for the round to end.
	MAX_QUEUED_BYTES = 48 << 20,
	MAX_RECORD_BYTES = 256 << 20,
	UNPACK_STEP_BYTES = 128 << 10,
	// Copied stacks are mostly unused room, which packs to almost nothing. But each record has
	// a time of its own, and so takes more than a byte.
	MAX_UNPACKED_RATIO = 20000,
	FREE_UNPACKED_BYTES = 256 << 20,
	FREE_UNPACKED_RECORDS = 1 << 20,
};

enum tool_record {
	HEADER_TRACING_DATA = 66,
	FINISHED_ROUND = 68,
	AUXTRACE = 71,
	COMPRESSED = 81,
	COMPRESSED2 = 83,
	SIMPLEPERF_FIRST = 32768,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
};

struct stream {
	struct tk_perfdata_metadata *metadata;
	struct tk_perfdata_handler *handler;
	uint64_t offset; // Of the record being read, or of the packed one that holds it.

	struct tk_perf_queue waiting;
	struct tk_perf_queue sorted;
	uint64_t newest_ns;
	uint64_t round_newest_ns; // As of the end of the last round.

	ZSTD_DStream *zstd;
	struct tk_buffer unpacked; // A record may span several packed ones.
	uint64_t packed_bytes;
	uint64_t unpacked_bytes;
	uint64_t unpacked_records;

	struct tk_buffer joined; // simpleperf splits a record of more than 64 KB.
};

static void tk_auto_stream(struct stream *stream)
{
	tk_perf_queue_release(&stream->waiting);
	tk_perf_queue_release(&stream->sorted);
	ZSTD_freeDStream(stream->zstd);
	tk_buffer_release(&stream->unpacked);
	tk_buffer_release(&stream->joined);
}

static struct tokay_error *at_offset(struct tokay_error *error, uint64_t offset)
{
	return error ? tk_error_within(error, "byte %" PRIu64, offset) : NULL;
}

static struct tokay_error *pass_on(struct stream *stream, uint64_t horizon_ns)
{
	tk_perf_queue_take(&stream->waiting, horizon_ns, &stream->sorted);
	struct tk_perf_record record;
	for (const struct tk_perf_queued *entry;
	     (entry = tk_perf_queue_next(&stream->sorted, &record));)
		TK_TRY(at_offset(stream->handler->handle(stream->handler, &record),
				 entry->position));
	return NULL;
}

static struct tokay_error *malformed(const struct stream *stream, const char *what)
{
	return at_offset(tk_error("%s", what), stream->offset);
}

static struct tokay_error *read_kernel_record(struct stream *stream, struct tk_cursor bytes)
{
	const struct tk_perfdata_metadata *metadata = stream->metadata;
	if (!metadata->events.count)
		return malformed(stream, "a record comes before any event is described");
	const struct tk_perfdata_event *first = metadata->events.items[0];
	uint64_t id = metadata->events.count > 1 ? tk_perf_record_id(&first->layout, bytes) : 0;
	const struct tk_perfdata_event *event = tk_perfdata_event_of_id(metadata, id);
	struct tk_perf_record record;
	if (!tk_perf_record_parse(event ? &event->layout : &first->layout, bytes, &record))
		return malformed(stream, "a record is too short for its event's fields");
	if (!event && record.type == PERF_RECORD_SAMPLE)
		return malformed(stream, "a sample is of an event that the file does not describe");

	// simpleperf sorts its records itself. Without times on mappings, there is no sorting to
	// do.
	if (metadata->by_simpleperf || !first->layout.sample_id_all ||
	    !(first->layout.sample_type & PERF_SAMPLE_TIME))
		return at_offset(stream->handler->handle(stream->handler, &record), stream->offset);
	// `perf record --off-cpu` adds its totals at the end, with times that are far in the
	// future.
	if (record.time_ns > TK_MAX_TIME_NS)
		record.time_ns = record.type == PERF_RECORD_SAMPLE ? stream->newest_ns : 0;
	stream->newest_ns = TK_MAX(stream->newest_ns, record.time_ns);
	tk_perf_queue_add(&stream->waiting, &record, stream->offset);
	if (tk_perf_queue_bytes(&stream->waiting) <= MAX_QUEUED_BYTES)
		return NULL;
	return pass_on(stream, tk_perf_queue_median_ns(&stream->waiting));
}

static struct perf_event_header header_at(const void *bytes)
{
	struct perf_event_header header;
	memcpy(&header, bytes, sizeof header);
	return header;
}

// simpleperf's own records keep the upper half of their size in `misc`.
static struct tokay_error *measure(const struct stream *stream, const void *bytes, size_t *out)
{
	struct perf_event_header header = header_at(bytes);
	*out = header.size + (header.type >= SIMPLEPERF_FIRST ? (size_t)header.misc << 16 : 0);
	if (*out < sizeof header)
		return malformed(stream, "a record is smaller than its own header");
	return *out > MAX_RECORD_BYTES
		       ? malformed(stream, "a record is larger than the limit of 256 MiB")
		       : NULL;
}

static struct tokay_error *read_tool_record(struct stream *stream, struct tk_cursor bytes)
{
	return at_offset(tk_perfdata_read_tool_record(stream->metadata, bytes), stream->offset);
}

// Any record but a packed one.
static struct tokay_error *read_record(struct stream *stream, struct tk_cursor bytes)
{
	struct perf_event_header header = header_at(bytes.at);
	if (header.type < TK_PERF_FIRST_TOOL_RECORD)
		return read_kernel_record(stream, bytes);
	if (header.type == FINISHED_ROUND) {
		uint64_t horizon_ns = stream->round_newest_ns;
		stream->round_newest_ns = stream->newest_ns;
		return pass_on(stream, horizon_ns);
	}
	if (header.type == SIMPLEPERF_SPLIT) {
		tk_buffer_put(&stream->joined, bytes.at + sizeof header,
			      tk_cursor_left(&bytes) - sizeof header);
		return stream->joined.size > MAX_RECORD_BYTES
			       ? malformed(stream, "a record is larger than the limit of 256 MiB")
			       : NULL;
	}
	if (header.type == SIMPLEPERF_SPLIT_END) {
		bytes = tk_cursor_over(stream->joined.data, stream->joined.size);
		stream->joined.size = 0;
	}
	return read_tool_record(stream, bytes);
}

static struct tokay_error *read_unpacked(struct stream *stream)
{
	struct tk_buffer *unpacked = &stream->unpacked;
	struct tk_cursor rest = tk_cursor_over(unpacked->data, unpacked->size);
	for (size_t size; tk_cursor_left(&rest) >= sizeof(struct perf_event_header);) {
		TK_TRY(measure(stream, rest.at, &size));
		if (size > tk_cursor_left(&rest))
			break;
		stream->unpacked_records++;
		TK_TRY(read_record(stream, tk_cursor_take(&rest, size)));
	}
	unpacked->size = tk_cursor_left(&rest);
	if (rest.at != rest.origin)
		memmove(unpacked->data, rest.at, unpacked->size);
	if (stream->unpacked_bytes >
	    FREE_UNPACKED_BYTES + MAX_UNPACKED_RATIO * stream->packed_bytes)
		return malformed(stream,
				 "the records unpack to more than the limit of 20,000 times "
				 "their size");
	if (stream->unpacked_records > FREE_UNPACKED_RECORDS + stream->packed_bytes)
		return malformed(stream, "the packed records pass the limit of one for each byte");
	return NULL;
}

// All the packed records of a file are pieces of one zstd stream.
static struct tokay_error *unpack(struct stream *stream, struct tk_cursor bytes)
{
	if ((uint32_t)tk_cursor_u64(&bytes) == COMPRESSED2)
		bytes = tk_cursor_take(&bytes, tk_cursor_u64(&bytes));
	if (bytes.failed)
		return malformed(stream, "a packed record is too short");
	if (!stream->zstd && !(stream->zstd = ZSTD_createDStream()))
		tk_out_of_memory();
	ZSTD_inBuffer in = {bytes.at, tk_cursor_left(&bytes)};
	stream->packed_bytes += in.size;
	for (bool more = true; more;) {
		ZSTD_outBuffer out = {tk_buffer_reserve(&stream->unpacked, UNPACK_STEP_BYTES),
				      UNPACK_STEP_BYTES};
		size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
		if (ZSTD_isError(result))
			return at_offset(
				tk_error("cannot unpack a record: %s", ZSTD_getErrorName(result)),
				stream->offset);
		stream->unpacked.size += out.pos;
		stream->unpacked_bytes += out.pos;
		TK_TRY(read_unpacked(stream));
		more = in.pos < in.size || out.pos == out.size;
	}
	return NULL;
}

// Two records are followed by data that their size leaves out.
static uint64_t trailing_bytes(struct tk_cursor record)
{
	uint32_t type = (uint32_t)tk_cursor_u64(&record);
	if (type == HEADER_TRACING_DATA && tk_cursor_left(&record) <= 8)
		return tk_cursor_u32(&record);
	return type == AUXTRACE ? tk_cursor_u64(&record) : 0;
}

static bool skip(struct tk_input *in, uint64_t size)
{
	while (size > tk_input_left(in)) {
		size -= tk_input_left(in);
		in->at = in->end;
		if (!tk_input_fill(in))
			return false;
	}
	in->at += size;
	return true;
}

// Reads the record at the start of `in`, and sets `*whole` if all of it was there.
static struct tokay_error *read_next(struct stream *stream, struct tk_input *in, bool *whole)
{
	*whole = false;
	size_t size = sizeof(struct perf_event_header);
	if (tk_input_peek(in, size) < size)
		return NULL;
	TK_TRY(measure(stream, in->at, &size));
	if (tk_input_peek(in, size) < size)
		return NULL;
	struct tk_cursor bytes = tk_cursor_over(in->at, size);
	in->at += size;
	uint32_t type = header_at(bytes.at).type;
	uint64_t trailing = trailing_bytes(bytes);
	if (trailing && type == HEADER_TRACING_DATA) {
		if (trailing > MAX_RECORD_BYTES)
			return malformed(stream, "a record is larger than the limit of 256 MiB");
		if (tk_input_peek(in, trailing) >= trailing)
			TK_TRY(at_offset(tk_perfdata_read_feature(stream->metadata,
								  TK_FEATURE_TRACING_DATA,
								  tk_cursor_over(in->at, trailing)),
					 stream->offset));
	} else {
		TK_TRY(type == COMPRESSED || type == COMPRESSED2 ? unpack(stream, bytes)
								 : read_record(stream, bytes));
	}
	*whole = skip(in, trailing);
	return NULL;
}

struct tokay_error *tk_perfdata_read_records(struct tk_input *in, uint64_t base,
					     struct tk_perfdata_metadata *metadata,
					     struct tk_perfdata_handler *handler,
					     uint64_t *unfinished)
{
	TK_AUTO(stream) struct stream stream = {metadata, handler};
	bool whole = true;
	while (whole && tk_input_peek(in, 1)) {
		stream.offset = base + tk_input_offset(in);
		TK_TRY(read_next(&stream, in, &whole));
	}
	if (!whole || stream.unpacked.size)
		*unfinished = stream.offset;
	return pass_on(&stream, UINT64_MAX);
}
