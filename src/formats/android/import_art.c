// Reads the method traces of ART and Dalvik, as Debug.startMethodTracing and `am profile` write.
//
// A regular trace is a text summary (settings, threads, methods), a binary header, and records of
// one size. A streaming trace starts with the binary header, names each thread and method among the
// records, and ends with the summary. A sampled trace has the same form as an instrumented one: ART
// writes the entries and exits that turn one sample's stack into the next.

#include "base/modified_utf8.h"
#include "formats/android/art_trace.h"
#include "formats/input/scan.h"

#define MAGIC "SLOW"
#define SUMMARY_START "*version"

enum {
	STREAMING_BITS = 0xf0,
	LAST_VERSION = 3,
	ACTION_MASK = 3,
	ACTION_ENTER = 0,
	ACTION_UNUSED = 3, // The two between are a return and an exception.
	// In a streaming trace, one of these follows the thread id 0.
	OP_METHOD = 1,
	OP_THREAD = 2,
	OP_SUMMARY = 3,
};

struct reader {
	struct tk_profile *profile;
	struct tk_art_trace trace;
	unsigned version;
	bool streaming;
	size_t record_bytes;
	bool ended; // The summary's last line was read.
	bool overflowed;
	uint64_t records;
	uint64_t promised_records;
};

static void tk_auto_reader(struct reader *reader)
{
	struct tk_art_trace *trace = &reader->trace;
	for (size_t i = 0; i < trace->threads.count; i++)
		free(trace->threads.items[i].events.items);
	free(trace->threads.items);
	free(trace->methods.items);
	tk_map_release(&trace->method_by_id);
	tk_map_release(&trace->thread_by_id);
}

static struct tk_art_thread *thread_of(struct tk_art_trace *trace, uint32_t id)
{
	uint32_t *row = tk_map_slot(&trace->thread_by_id, id);
	if (*row == TK_NONE) {
		*row = (uint32_t)trace->threads.count;
		TK_PUSH(trace->threads, {.id = id});
	}
	return &trace->threads.items[*row];
}

static uint32_t method_of(struct tk_art_trace *trace, uint32_t id)
{
	uint32_t *row = tk_map_slot(&trace->method_by_id, id);
	if (*row == TK_NONE) {
		*row = (uint32_t)trace->methods.count;
		TK_PUSH(trace->methods, {id, TK_NO_FRAME});
	}
	return *row;
}

static struct tk_slice slice_of(struct tk_cursor bytes)
{
	return (struct tk_slice){(const char *)bytes.at, (const char *)bytes.end};
}

static tk_string_id intern_java_text(struct tk_profile *profile, struct tk_slice text)
{
	TK_AUTO(free) char *copy = tk_strndup(text.start, tk_slice_length(text));
	return tk_strings_intern(&profile->strings, copy,
				 tk_from_modified_utf8(copy, strlen(copy)));
}

static bool equals(struct tk_slice text, const char *word)
{
	return tk_slice_length(text) == strlen(word) && tk_slice_starts_with(text, word);
}

// Decimal, or hexadecimal after "0x".
static bool parse_number(struct tk_slice text, uint64_t *out)
{
	return tk_slice_take_number(&text, out) && tk_slice_is_empty(text);
}

// "0x1c <tab> CLASS <tab> METHOD <tab> SIGNATURE <tab> FILE". Overloads are one function, as they
// are in tokay's own recordings of Java.
static bool read_method(struct reader *reader, struct tk_slice line)
{
	uint64_t id;
	if (!parse_number(tk_slice_take_until(&line, '\t'), &id) || tk_slice_is_empty(line))
		return false;
	struct tk_slice owner = tk_slice_take_until(&line, '\t');
	struct tk_slice method = tk_slice_take_until(&line, '\t');
	tk_slice_take_until(&line, '\t');

	TK_AUTO(buffer) struct tk_buffer name = {0};
	for (const char *at = owner.start; at < owner.end; at++)
		tk_buffer_byte(&name, *at == '/' ? '.' : *at); // Dalvik writes slashes.
	tk_buffer_text(&name, tk_slice_is_empty(method) ? "" : ".");
	tk_buffer_put(&name, method.start, tk_slice_length(method));
	const char *text = tk_buffer_string(&name);

	struct tk_profile *profile = reader->profile;
	struct tk_slice file = tk_slice_trim(tk_slice_take_until(&line, '\t'));
	if (equals(file, "(null)"))
		file.end = file.start;
	struct tk_func func = {
		.name = intern_java_text(profile, (struct tk_slice){text, text + name.size}),
		.library = TK_NO_LIBRARY,
		.file = intern_java_text(profile, file),
		.flags = TK_FUNC_MANAGED,
	};
	uint32_t row = method_of(&reader->trace, (uint32_t)id);
	reader->trace.methods.items[row].frame = tk_frames_intern(
		&profile->frames, tk_frame_of(tk_funcs_intern(&profile->funcs, func)));
	return true;
}

// "ID <tab> NAME". A name may hold a newline, so a line without an id is no error.
static void read_thread(struct reader *reader, struct tk_slice line)
{
	uint64_t id;
	if (parse_number(tk_slice_take_until(&line, '\t'), &id))
		thread_of(&reader->trace, (uint32_t)id)->name =
			intern_java_text(reader->profile, line);
}

// "KEY=VALUE"
static bool read_setting(struct reader *reader, struct tk_slice value)
{
	struct tk_art_trace *trace = &reader->trace;
	struct tk_slice key = tk_slice_take_until(&value, '=');
	uint64_t number = 0;
	parse_number(value, &number);
	if (equals(key, "clock")) {
		trace->clock = equals(value, "dual")         ? TK_ART_CLOCK_DUAL
			       : equals(value, "thread-cpu") ? TK_ART_CLOCK_CPU
							     : TK_ART_CLOCK_WALL;
		return trace->clock != TK_ART_CLOCK_WALL || equals(value, "wall") ||
		       equals(value, "global");
	}
	if (equals(key, "data-file-overflow"))
		reader->overflowed = equals(value, "true");
	else if (equals(key, "elapsed-time-usec"))
		trace->elapsed_ns = tk_import_ns((double)number, 1e3);
	else if (equals(key, "num-method-calls"))
		reader->promised_records = number;
	else if (equals(key, "pid"))
		trace->pid = (int64_t)number;
	return true;
}

// Reads up to the line "*end", or as many whole lines as there are.
static struct tokay_error *read_summary(struct reader *reader, struct tk_cursor *in)
{
	struct tk_slice section = {0};
	for (const uint8_t *newline;
	     !reader->ended && (newline = memchr(in->at, '\n', tk_cursor_left(in)));) {
		struct tk_cursor bytes = tk_cursor_take(in, (size_t)(newline + 1 - in->at));
		struct tk_slice line = slice_of(bytes);
		line.end -= tk_slice_ends_with(line, "\r\n") ? 2 : 1;
		if (tk_slice_starts_with(line, "*"))
			section = line;
		else if (equals(section, "*threads"))
			read_thread(reader, line);
		else if (equals(section, "*methods") && !read_method(reader, line))
			return tk_error_at(&bytes, "a method's line is malformed");
		else if (equals(section, SUMMARY_START) && !read_setting(reader, line))
			return tk_error_at(&bytes, "the trace has a clock that is not known");
		reader->ended = equals(section, "*end");
	}
	return NULL;
}

static struct tokay_error *read_header(struct reader *reader, struct tk_cursor *in)
{
	struct tk_cursor header = *in;
	const uint8_t *magic = tk_cursor_bytes(&header, strlen(MAGIC));
	unsigned version = tk_cursor_u16(&header);
	if (magic && memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return tk_error_at(in, "the trace's records do not start with \"" MAGIC "\"");
	reader->streaming = (version & STREAMING_BITS) == STREAMING_BITS;
	reader->version = version ^ (reader->streaming ? STREAMING_BITS : 0);
	if (!header.failed && (!reader->version || reader->version > LAST_VERSION))
		return tk_error("is an ART method trace of version %u, and tokay reads versions 1 "
				"to %d; record it without --profiler-output-version 2",
				reader->version, LAST_VERSION);

	size_t header_bytes = tk_cursor_u16(&header);
	tk_cursor_u64(&header); // The start, on a clock that is not the calendar's.
	reader->record_bytes = reader->version == 1   ? 9
			       : reader->version == 2 ? 10
						      : tk_cursor_u16(&header);
	if (header.failed || header_bytes > tk_cursor_left(in))
		return tk_error_at(in, "the trace is cut short before its first record");
	if (header_bytes < (size_t)(header.at - in->at) ||
	    (reader->version == 3 && reader->record_bytes < 10))
		return tk_error_at(in, "the trace's header has an impossible size");
	tk_cursor_bytes(in, header_bytes);
	return NULL;
}

static bool has_two_times(const struct reader *reader)
{
	return reader->record_bytes >= 14;
}

static struct tokay_error *read_record(struct reader *reader, struct tk_cursor *in)
{
	struct tk_cursor record = tk_cursor_take(in, reader->record_bytes), start = record;
	if (in->failed)
		return NULL;
	uint32_t thread = reader->version == 1 ? tk_cursor_u8(&record) : tk_cursor_u16(&record);
	uint32_t method = tk_cursor_u32(&record), action = method & ACTION_MASK;
	if (action == ACTION_UNUSED)
		return tk_error_at(&start, "a record is neither an entry nor an exit");
	struct tk_art_event event = {.method = method_of(&reader->trace, method - action),
				     .cpu_us = tk_cursor_u32(&record),
				     .is_exit = action != ACTION_ENTER};
	event.wall_us = has_two_times(reader) ? tk_cursor_u32(&record) : event.cpu_us;
	struct tk_art_thread *owner = thread_of(&reader->trace, thread);
	TK_PUSH(owner->events, event);
	reader->records++;
	return NULL;
}

// Reads what follows the thread id 0 in a streaming trace.
static struct tokay_error *read_operation(struct reader *reader, struct tk_cursor *in)
{
	struct tk_cursor start = *in;
	unsigned operation = tk_cursor_u8(in);
	if (operation == OP_METHOD) {
		struct tk_slice line = slice_of(tk_cursor_take(in, tk_cursor_u16(in)));
		if (!in->failed && !read_method(reader, tk_slice_take_until(&line, '\n')))
			return tk_error_at(&start, "a method's line is malformed");
	} else if (operation == OP_THREAD) {
		uint32_t id = tk_cursor_u16(in);
		struct tk_slice name = slice_of(tk_cursor_take(in, tk_cursor_u16(in)));
		if (!in->failed)
			thread_of(&reader->trace, id)->name =
				intern_java_text(reader->profile, name);
	} else if (operation == OP_SUMMARY) {
		tk_cursor_u32(in); // Its size, which the line "*end" gives too.
		TK_TRY(in->failed ? NULL : read_summary(reader, in));
		in->failed |= !reader->ended;
	} else if (!in->failed) {
		return tk_error_at(&start, "a record has the unknown type %u", operation);
	}
	return NULL;
}

static struct tokay_error *read_records(struct reader *reader, struct tk_cursor *in)
{
	while (tk_cursor_left(in) && !in->failed) {
		struct tk_cursor after_thread = *in;
		if (reader->streaming && !tk_cursor_u16(&after_thread)) {
			*in = after_thread;
			TK_TRY(read_operation(reader, in));
		} else {
			TK_TRY(read_record(reader, in));
		}
	}
	return NULL;
}

static struct tokay_error *check_whole(struct reader *reader, const struct tk_cursor *in)
{
	struct tk_profile *profile = reader->profile;
	bool cut = in->failed || !reader->ended || reader->records < reader->promised_records;
	if (cut && !reader->records)
		return tk_error_at(in, "the trace is cut short before its first record");
	if (cut)
		tk_profile_warn(profile,
				"byte %zu: the trace is cut short; what came before is shown",
				tk_cursor_offset(in));
	if (reader->overflowed)
		tk_profile_warn(profile, "ART's buffer filled up, and what happened later is "
					 "missing; record with a larger buffer, or --streaming");
	profile->incomplete = cut || reader->overflowed;
	return NULL;
}

static struct tokay_error *settle_clock(struct reader *reader)
{
	enum tk_art_clock *clock = &reader->trace.clock;
	if (*clock == TK_ART_CLOCK_UNKNOWN && !has_two_times(reader))
		tk_profile_warn(reader->profile, "the trace does not say which clock it has; it is "
						 "taken to be the wall clock");
	if (*clock == TK_ART_CLOCK_UNKNOWN)
		*clock = has_two_times(reader) ? TK_ART_CLOCK_DUAL : TK_ART_CLOCK_WALL;
	if ((*clock == TK_ART_CLOCK_DUAL) != has_two_times(reader))
		return tk_error("the trace's records of %zu bytes do not fit its \"clock=\" line",
				reader->record_bytes);
	return NULL;
}

static struct tokay_error *read_art(struct tk_input *input, struct tk_profile *profile)
{
	struct tk_cursor in;
	TK_TRY(tk_input_whole(input, &in));
	TK_AUTO(reader) struct reader reader = {.profile = profile};
	if (*in.at == '*') {
		TK_TRY(read_summary(&reader, &in));
		if (!reader.ended)
			return tk_error_at(&in, "the trace is cut short before its first record");
	}
	TK_TRY(read_header(&reader, &in));
	TK_TRY(read_records(&reader, &in));
	TK_TRY(check_whole(&reader, &in));
	TK_TRY(settle_clock(&reader));
	tk_art_build(&reader.trace, profile);
	return NULL;
}

static enum tk_match recognise(const char *head, size_t size)
{
	struct tk_slice text = {head, head + size};
	if (tk_slice_starts_with(text, SUMMARY_START "\n") ||
	    tk_slice_starts_with(text, SUMMARY_START "\r\n"))
		return TK_MATCH_SURE;
	// The high byte of the version tells it from a text that starts with the word.
	return size >= 6 && tk_slice_starts_with(text, MAGIC) && !head[5] ? TK_MATCH_SURE
									  : TK_MATCH_NO;
}

const struct tk_importer tk_import_art = {
	.name = "art",
	.recognise = recognise,
	.read = read_art,
};
