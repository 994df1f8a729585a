// Reads the text that `perf script` prints into a profile.
#include <inttypes.h>

#include "base/map.h"
#include "formats/firefox/location.h"
#include "formats/importer.h"
#include "formats/input/unread.h"
#include "formats/perf/events.h"
#include "formats/perf/syntax.h"
#include "formats/timeline/origin.h"

enum place {
	AT_START,
	BETWEEN_SAMPLES, // Of a file that has no headers, and only blank lines to part them.
	IN_SAMPLE,
	IN_UNREAD_SAMPLE,
};

struct reader {
	struct tk_profile *profile;
	struct tk_map threads;   // By tid, or else by name.
	struct tk_map processes; // By pid.
	struct tk_perf_events events;
	struct tk_unread unread;
	struct tk_unread surplus_events;
	bool has_headers;
	uint64_t frameless_samples;

	// "SYMBOL (in MODULE)", and its frame.
	struct tk_buffer location;
	struct tk_string_table locations;
	TK_ARRAY(tk_frame_id) location_frames;

	enum place place;
	uint32_t thread;
	int64_t time_ns;
	TK_ARRAY(tk_frame_id) frames; // Leaf first.
	// What the header ends in, which stands for a call graph if none follows.
	tk_frame_id header_frame;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_map_release(&reader->threads);
	tk_map_release(&reader->processes);
	free(reader->events.samples.items);
	tk_buffer_release(&reader->location);
	tk_strings_release(&reader->locations);
	free(reader->location_frames.items);
	free(reader->frames.items);
}

static tk_string_id intern(struct tk_profile *profile, struct tk_slice text)
{
	return tk_strings_intern(&profile->strings, text.start, tk_slice_length(text));
}

static struct tk_func make_func(struct tk_profile *profile, const struct tk_perf_frame *frame,
				const char *location)
{
	if (tk_slice_is_empty(frame->module))
		return (struct tk_func){.name = tk_intern(profile, location),
					.library = TK_NO_LIBRARY};
	if (!tk_slice_contains(frame->module, ")"))
		return tk_location_parse(profile, location).func;
	// Gecko's rules cannot take a bracket in a library's name.
	struct tk_slice name = {location, location + strlen(location)};
	name.end -=
		TK_MIN(tk_slice_length(name), tk_slice_length(frame->module) + strlen(" (in )"));
	struct tk_library library = {.name = intern(profile, frame->module)};
	return (struct tk_func){.name = intern(profile, name),
				.library = tk_libraries_intern(&profile->libraries, library)};
}

static tk_frame_id make_frame(struct tk_profile *profile, const struct tk_perf_frame *parts,
			      struct tk_slice location)
{
	struct tk_func func = make_func(profile, parts, location.start);
	if (tk_slice_is_empty(parts->symbol) || tk_slice_starts_with(parts->symbol, "[unknown]"))
		func.flags |= TK_FUNC_UNNAMED;
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	if (tk_slice_contains(location, "kallsyms") || tk_slice_contains(location, "/vmlinux)") ||
	    tk_slice_ends_with(location, ".ko)"))
		frame.category = tk_profile_category(profile, "Kernel", "orange");
	return tk_frames_intern(&profile->frames, frame);
}

static tk_frame_id find_frame(struct reader *reader, const struct tk_perf_frame *parts)
{
	struct tk_buffer *text = &reader->location;
	text->size = 0;
	struct tk_slice name = tk_slice_is_empty(parts->symbol) ? parts->address : parts->symbol;
	tk_buffer_text(text, tk_slice_is_empty(parts->symbol) ? "0x" : "");
	tk_buffer_put(text, name.start, tk_slice_length(name));
	if (!tk_slice_is_empty(parts->module)) {
		tk_buffer_text(text, " (in ");
		tk_buffer_put(text, parts->module.start, tk_slice_length(parts->module));
		tk_buffer_text(text, ")");
	}

	const char *location = tk_buffer_string(text);
	tk_string_id id = tk_strings_intern(&reader->locations, location, text->size);
	while (reader->location_frames.count <= id.i)
		TK_PUSH(reader->location_frames, TK_NO_FRAME);
	tk_frame_id *frame = &reader->location_frames.items[id.i];
	if (frame->i == TK_NONE)
		*frame = make_frame(reader->profile, parts,
				    (struct tk_slice){location, location + text->size});
	return *frame;
}

static uint32_t find_thread(struct reader *reader, const struct tk_perf_header *header)
{
	struct tk_profile *profile = reader->profile;
	tk_string_id name = intern(profile, header->command);
	uint32_t *process = tk_map_slot(&reader->processes, (uint64_t)header->pid);
	if (*process == TK_NONE)
		*process = tk_profile_add_process(profile, header->pid, tk_string(profile, name));
	uint32_t *index = tk_map_slot(&reader->threads, header->has_tid ? (uint64_t)header->tid
									: 1ULL << 62 | name.i);
	if (*index == TK_NONE)
		*index = tk_profile_add_thread(profile, *process, header->tid, "Program");

	struct tk_thread *thread = &profile->threads.items[*index];
	if (name.i)
		thread->name = name;
	thread->main = header->tid == header->pid && header->pid;
	if (thread->main)
		profile->processes.items[*process].name = name;
	return *index;
}

static void end_sample(struct reader *reader, enum place next)
{
	struct tk_profile *profile = reader->profile;
	if (reader->place == IN_SAMPLE) {
		if (!reader->frames.count && reader->header_frame.i != TK_NONE)
			TK_PUSH(reader->frames, reader->header_frame);
		reader->frameless_samples += !reader->frames.count;
		struct tk_sample sample = {.start_ns = reader->time_ns, .stack = TK_NO_STACK};
		while (reader->frames.count)
			sample.stack =
				tk_stacks_intern(&profile->stacks, sample.stack,
						 reader->frames.items[--reader->frames.count]);
		tk_samples_add(&profile->threads.items[reader->thread].samples, sample);
	}
	reader->place = next;
}

// The lines of --show-lost-events and its kin are not samples.
static bool read_side_band(struct reader *reader, const struct tk_perf_header *header)
{
	struct tk_slice rest = header->rest;
	struct tk_slice kind =
		tk_slice_is_empty(header->event) ? tk_slice_take_word(&rest) : header->event;
	uint64_t lost;
	if (tk_slice_starts_with(kind, "PERF_RECORD_LOST") &&
	    tk_perf_parse_number(tk_slice_take_last_word(&rest), &lost))
		reader->profile->quality.lost += lost;
	return tk_slice_starts_with(kind, "PERF_RECORD_");
}

static void begin_sample(struct reader *reader, const struct tk_perf_header *header,
			 const struct tk_lines *lines)
{
	struct tk_profile *profile = reader->profile;
	end_sample(reader, IN_UNREAD_SAMPLE);
	if (read_side_band(reader, header))
		return;
	tk_string_id event = intern(profile, header->event);
	reader->thread = find_thread(reader, header);
	if (!tk_perf_events_add(&reader->events, event, reader->thread, header->period)) {
		tk_unread_add(&reader->surplus_events, lines);
		return;
	}
	reader->place = IN_SAMPLE;
	reader->time_ns = header->time_ns;
	profile->timeless &= !header->has_time;

	struct tk_perf_frame frame;
	reader->header_frame = TK_NO_FRAME;
	if (tk_perf_parse_header_frame(header->rest, &frame))
		reader->header_frame = find_frame(reader, &frame);
	else if (event.i && !tk_slice_is_empty(tk_slice_trim(header->rest)))
		reader->header_frame =
			tk_profile_synthetic_frame(profile, tk_string(profile, event));
}

static void read_comment(struct tk_profile *profile, struct tk_slice line)
{
	struct tk_slice key = tk_slice_take_until(&line, ':');
	if (tk_slice_starts_with(key, "# hostname"))
		profile->host = intern(profile, tk_slice_trim(line));
	else if (tk_slice_starts_with(key, "# cmdline"))
		profile->command = intern(profile, tk_slice_trim(line));
}

static bool read_source(struct reader *reader, struct tk_slice line)
{
	struct tk_slice file;
	uint32_t number;
	tk_frame_id *last = reader->frames.count ? &reader->frames.items[reader->frames.count - 1]
						 : &reader->header_frame;
	if (reader->place != IN_SAMPLE || last->i == TK_NONE ||
	    !tk_perf_parse_source(line, &file, &number))
		return false;
	struct tk_frame frame = *tk_frame(reader->profile, *last);
	frame.file = intern(reader->profile, file);
	frame.line = number;
	if (number)
		*last = tk_frames_intern(&reader->profile->frames, frame);
	return true;
}

static void read_frame(struct reader *reader, const struct tk_perf_frame *frame,
		       const struct tk_lines *lines)
{
	if (reader->place == BETWEEN_SAMPLES) {
		struct tk_slice none = {lines->text, lines->text};
		begin_sample(reader, &(struct tk_perf_header){none, .event = none, .rest = none},
			     lines);
	}
	if (reader->place == IN_SAMPLE)
		TK_PUSH(reader->frames, find_frame(reader, frame));
	else
		tk_unread_add(&reader->unread, lines);
}

static void read_line(struct reader *reader, const struct tk_lines *lines)
{
	struct tk_slice line = {lines->text, lines->text + lines->length};
	struct tk_perf_header header;
	struct tk_perf_frame frame;
	bool indented = tk_is_blank(*line.start);
	bool is_frame =
		tk_perf_parse_frame(line, &frame) && (indented || !tk_slice_is_empty(frame.module));
	// Without call graphs a header is indented too, and its command may be "dd".
	bool may_be_header =
		!(is_frame && *line.start == '\t') && !tk_slice_starts_with(line, "# ");

	if (tk_slice_is_empty(tk_slice_trim(line))) {
		if (!reader->has_headers)
			end_sample(reader, BETWEEN_SAMPLES);
	} else if (may_be_header && (tk_perf_parse_header(line, &header) ||
				     (!indented && reader->profile->timeless &&
				      tk_perf_parse_bare_header(line, &header)))) {
		reader->has_headers = true;
		begin_sample(reader, &header, lines);
	} else if (*tk_slice_trim(line).start == '#') {
		read_comment(reader->profile, line);
	} else if (is_frame) {
		read_frame(reader, &frame, lines);
	} else if (!indented || !read_source(reader, line)) {
		tk_unread_add(&reader->unread, lines);
		// It may have been a header, whose frames must not join the sample before.
		if (!indented && reader->has_headers)
			end_sample(reader, IN_UNREAD_SAMPLE);
	}
}

static struct tokay_error *read_perf(struct tk_input *in, struct tk_profile *profile)
{
	TK_AUTO(reader) struct reader reader = {.profile = profile};
	profile->timeless = true;
	for (struct tk_lines lines = {.in = in}; tk_lines_next(&lines);) {
		read_line(&reader, &lines);
		if (reader.frames.count > TK_MAX_STACK_DEPTH)
			return tk_lines_error(&lines,
					      "the stack is deeper than the limit of %d frames",
					      TK_MAX_STACK_DEPTH);
	}
	end_sample(&reader, BETWEEN_SAMPLES);
	TK_TRY(tk_move_to_origin(profile));
	tk_perf_events_finish(&reader.events, profile);

	profile->incomplete = reader.unread.count || reader.surplus_events.count;
	tk_unread_warn(&reader.unread, profile,
		       "it is neither a sample's header nor one of its frames");
	tk_unread_warn(&reader.surplus_events, profile,
		       "the file has more events than tokay keeps apart");
	if (reader.frameless_samples)
		tk_profile_warn(profile,
				"samples without frames count in no tree: %" PRIu64 " of %zu",
				reader.frameless_samples, reader.events.samples.count);
	return NULL;
}

// Whether little but perf would print the line.
static bool is_typical(struct tk_slice line)
{
	struct tk_perf_header header;
	struct tk_perf_frame frame;
	if (tk_perf_parse_header(line, &header) &&
	    (header.has_time || tk_perf_parse_header_frame(header.rest, &frame)))
		return true;
	return tk_is_blank(*line.start) && tk_perf_parse_frame(line, &frame) &&
	       (!tk_slice_is_empty(frame.module) ||
		frame.address.end - line.start > TK_PERF_ADDRESS_COLUMNS);
}

static enum tk_match recognise(const char *head, size_t size)
{
	size_t lines = 0, fitting = 0;
	bool perf_comments = false;
	for (struct tk_slice rest = {head, head + size}; !tk_slice_is_empty(rest);) {
		struct tk_slice line = tk_slice_take_until(&rest, '\n');
		perf_comments |= tk_slice_starts_with(line, "# perf version :");
		if (tk_slice_is_empty(tk_slice_trim(line)) || *line.start == '#')
			continue;
		lines++;
		fitting += is_typical(line);
	}
	// With source lines and bare headers, well under half of the lines may fit.
	return (fitting && fitting * 3 >= lines) || (perf_comments && !lines) ? TK_MATCH_MAYBE
									      : TK_MATCH_NO;
}

const struct tk_importer tk_import_perf = {
	.name = "perf",
	.recognise = recognise,
	.read = read_perf,
};
