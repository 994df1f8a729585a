// Reads a Java Flight Recorder file, one chunk at a time.
#include <inttypes.h>

#include "formats/jfr/events.h"
#include "formats/timeline/origin.h"

enum {
	NEWEST_VERSION = 2,
};

static enum tk_match recognise_jfr(const char *head, size_t size)
{
	return size >= sizeof TK_JFR_MAGIC && !memcmp(head, TK_JFR_MAGIC, sizeof TK_JFR_MAGIC)
		       ? TK_MATCH_SURE
		       : TK_MATCH_NO;
}

// `size` is the whole chunk's; it is 0 if the JVM ended before it could finish the chunk.
static struct tokay_error *read_header(struct tk_cursor in, struct tk_jfr_chunk *chunk,
				       uint64_t *size)
{
	if (recognise_jfr((const char *)in.at, tk_cursor_left(&in)) != TK_MATCH_SURE)
		return tk_error("this is not the start of a chunk");
	tk_cursor_bytes(&in, sizeof TK_JFR_MAGIC);
	unsigned major = (unsigned)tk_jfr_big_endian(&in, 2),
		 minor = (unsigned)tk_jfr_big_endian(&in, 2);
	if (!in.failed && (!major || major > NEWEST_VERSION))
		return tk_error("it has JFR version %u.%u, and tokay reads versions 1 and 2, which "
				"JDK 8u262, 11 and later write",
				major, minor);
	*size = tk_jfr_big_endian(&in, 8);
	tk_cursor_bytes(&in, 16); // Where its last pool and its types are.
	chunk->start_unix_ns = (int64_t)tk_jfr_big_endian(&in, 8);
	tk_cursor_bytes(&in, 8); // Its duration.
	chunk->start_ticks = (int64_t)tk_jfr_big_endian(&in, 8);
	uint64_t ticks_per_second = tk_jfr_big_endian(&in, 8);
	tk_cursor_bytes(&in, 4); // Its state.
	if (in.failed)
		return tk_error("its header is cut short");
	if (!ticks_per_second || chunk->start_unix_ns < 0 ||
	    chunk->start_unix_ns > TK_MAX_TIME_NS || (*size && *size < TK_JFR_HEADER_BYTES))
		return tk_error("its header is damaged");
	if (*size >= TK_MAX_WHOLE_BYTES)
		return tk_error("it is larger than the limit of %d GiB",
				(int)(TK_MAX_WHOLE_BYTES >> 30));
	chunk->ns_per_tick = 1e9 / (double)ticks_per_second;
	return NULL;
}

// The header says where the types and the pools are, but a search finds them in a cut chunk too.
// The last metadata event describes the most types. Leaves `events` after the last whole one.
static struct tokay_error *read_constants(struct tk_jfr_chunk *chunk, struct tk_cursor *events)
{
	struct tk_cursor search = *events, body, types = {0};
	uint64_t id;
	while (tk_jfr_next_event(&search, &id, &body))
		if (id == TK_JFR_METADATA_EVENT)
			types = body;
	if (!types.at)
		return tk_error_at(&search, "it ends before it describes its events");
	TK_TRY(tk_jfr_read_types(chunk, types));
	while (tk_jfr_next_event(events, &id, &body))
		if (id == TK_JFR_POOL_EVENT)
			TK_TRY(tk_jfr_read_pools(chunk, body));
	return NULL;
}

// Sets `any_read` once the chunk's events are read, even if it then turns out to be cut short.
static struct tokay_error *read_chunk(struct tk_input *in, struct tk_jfr_events *reader,
				      bool *any_read)
{
	TK_AUTO(jfr_chunk) struct tk_jfr_chunk chunk = {0};
	uint64_t size = 0;
	size_t left = tk_input_peek(in, TK_JFR_HEADER_BYTES);
	TK_TRY(read_header(tk_cursor_over(in->at, left), &chunk, &size));
	uint64_t wanted = size ? size : TK_MAX_WHOLE_BYTES - 1;
	left = TK_MIN(tk_input_peek(in, wanted), wanted);
	chunk.bytes = tk_cursor_over(in->at, left);
	in->at += left;

	struct tk_cursor events = chunk.bytes;
	tk_cursor_bytes(&events, TK_JFR_HEADER_BYTES);
	struct tk_cursor rest = events;
	TK_TRY(read_constants(&chunk, &rest));
	if (!*any_read)
		reader->constants.profile->start_unix_ns = reader->clock_start_ns =
			chunk.start_unix_ns;
	*any_read = true;
	tk_jfr_read_events(reader, &chunk, events);
	if (left != size)
		return tk_error_at(&rest, "it is cut short, so some stacks may be missing");
	return tk_cursor_left(&rest) ? tk_error_at(&rest, "an event is damaged") : NULL;
}

static struct tokay_error *read_jfr(struct tk_input *in, struct tk_profile *profile)
{
	struct tk_jfr_events reader = {.constants.profile = profile,
				       .samples.constants = &reader.constants};
	tk_profile_add_process(profile, 0, "java");
	tk_profile_category(profile, "Other", "grey");
	TK_AUTO(error) struct tokay_error *error = NULL;
	bool any_read = false;
	while (!error && tk_input_peek(in, 1)) {
		uint64_t offset = tk_input_offset(in);
		error = tk_error_within(read_chunk(in, &reader, &any_read),
					"the JFR chunk at byte %" PRIu64, offset);
	}
	tk_jfr_samples_finish(&reader.samples);
	tk_jfr_constants_release(&reader.constants);
	if (!any_read)
		return TK_TAKE(error);
	if (error) {
		tk_profile_warn(profile, "%s; what came before is shown", error->message);
		profile->incomplete = true;
	}
	return tk_move_to_origin(profile);
}

const struct tk_importer tk_import_jfr = {
	.name = "jfr",
	.recognise = recognise_jfr,
	.read = read_jfr,
};
