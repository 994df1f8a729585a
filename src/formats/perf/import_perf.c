// Reads the text that `perf script` prints into a profile.
#include <inttypes.h>

#include "base/map.h"
#include "formats/importer.h"
#include "formats/input/unread.h"
#include "formats/perf/events.h"
#include "formats/perf/frames.h"
#include "formats/timeline/origin.h"

// What the frames that come next belong to.
enum owner {
	NOTHING,         // They are left out: their header could not be read.
	HEADERLESS,      // A new sample, in a file that has only blank lines between samples.
	POSSIBLE_SAMPLE, // The line above, which they would prove to be a header.
	SAMPLE,
	DEFERRED_SAMPLES, // Those that ended in the cookie.
};

// A sample whose user frames are still to come.
struct waiting {
	uint32_t thread;
	uint32_t next; // With the same cookie.
	size_t row;
};

struct reader {
	struct tk_profile *profile;
	struct tk_perf_frames known_frames;
	struct tk_map threads;   // By tid, or else by name.
	struct tk_map processes; // By pid.
	struct tk_perf_events events;
	struct tk_unread unread;
	struct tk_unread surplus_events;
	uint64_t frameless_samples;
	TK_ARRAY(struct waiting) waiting;
	struct tk_map waiting_by_cookie;

	// What the file has shown of its form so far.
	struct tk_perf_context context;
	bool has_headers;
	bool marks_chain_ends;     // A blank line or a trailer has followed a call chain.
	struct tk_map outer_funcs; // Those that a call chain has ended in.

	// The sample being read.
	enum owner owner;
	struct tk_perf_header header; // Its texts are gone with their line.
	tk_string_id command;
	tk_string_id event;
	struct tk_unread header_line; // In case it is left out.
	TK_ARRAY(tk_frame_id) frames; // Leaf first.
	tk_frame_id header_frame;     // It stands for a call chain if none follows.
	bool header_has_address;
	bool lacks_callers;
	uint64_t cookie;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_perf_frames_release(&reader->known_frames);
	tk_map_release(&reader->threads);
	tk_map_release(&reader->processes);
	free(reader->events.samples.items);
	free(reader->waiting.items);
	tk_map_release(&reader->waiting_by_cookie);
	tk_map_release(&reader->outer_funcs);
	free(reader->frames.items);
}

static uint32_t find_thread(struct reader *reader)
{
	const struct tk_perf_header *header = &reader->header;
	struct tk_profile *profile = reader->profile;
	tk_string_id name = reader->command;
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

// Empties the reader's frames.
static tk_stack_id stack_under(struct reader *reader, tk_stack_id stack)
{
	while (reader->frames.count)
		stack = tk_stacks_intern(&reader->profile->stacks, stack,
					 reader->frames.items[--reader->frames.count]);
	return stack;
}

static void add_sample(struct reader *reader)
{
	struct tk_profile *profile = reader->profile;
	uint32_t thread = find_thread(reader);
	if (!tk_perf_events_add(&reader->events, reader->event, thread, reader->header.period)) {
		tk_unread_join(&reader->surplus_events, &reader->header_line);
		return;
	}
	if (reader->lacks_callers)
		TK_PUSH(reader->frames, tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	else if (!reader->frames.count && reader->header_frame.i != TK_NONE)
		TK_PUSH(reader->frames, reader->header_frame);
	reader->frameless_samples += !reader->frames.count;
	struct tk_sample sample = {.start_ns = reader->header.time_ns,
				   .stack = stack_under(reader, TK_NO_STACK)};
	size_t row = tk_samples_add(&profile->threads.items[thread].samples, sample);
	if (!reader->cookie)
		return;
	uint32_t *first = tk_map_slot(&reader->waiting_by_cookie, reader->cookie);
	TK_PUSH(reader->waiting, {thread, *first, row});
	*first = (uint32_t)reader->waiting.count - 1;
}

// Until now, each of those samples has had its kernel frames under "(truncated)".
static void add_deferred_frames(struct reader *reader)
{
	struct tk_profile *profile = reader->profile;
	if (reader->lacks_callers)
		TK_PUSH(reader->frames, tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	tk_stack_id user = stack_under(reader, TK_NO_STACK);
	uint32_t *first = tk_map_slot(&reader->waiting_by_cookie, reader->cookie);
	for (; *first != TK_NONE && user.i != TK_NONE;
	     *first = reader->waiting.items[*first].next) {
		struct waiting sample = reader->waiting.items[*first];
		tk_stack_id *stack =
			&profile->threads.items[sample.thread].samples.stack[sample.row];
		for (tk_stack_id at = *stack; profile->stacks.parent[at.i].i != TK_NONE;
		     at = profile->stacks.parent[at.i])
			TK_PUSH(reader->frames, profile->stacks.frame[at.i]);
		*stack = stack_under(reader, user);
	}
}

// TK_NONE if the sample has no call chain.
static uint32_t outer_func(const struct reader *reader)
{
	if (!reader->frames.count)
		return TK_NONE;
	return tk_frame(reader->profile, reader->frames.items[reader->frames.count - 1])->func.i;
}

static void end_sample(struct reader *reader, enum owner next)
{
	if (reader->frames.count && !reader->lacks_callers)
		*tk_map_slot(&reader->outer_funcs, outer_func(reader)) = 0;
	if (reader->owner == SAMPLE)
		add_sample(reader);
	else if (reader->owner == DEFERRED_SAMPLES)
		add_deferred_frames(reader);
	else if (reader->owner == POSSIBLE_SAMPLE)
		tk_unread_join(&reader->unread, &reader->header_line);
	reader->owner = next;
	reader->frames.count = 0;
	reader->header_frame = TK_NO_FRAME;
	reader->lacks_callers = false;
	reader->cookie = 0;
}

static void read_header(struct reader *reader, const struct tk_perf_line *line,
			const struct tk_lines *lines)
{
	struct tk_profile *profile = reader->profile;
	const struct tk_perf_header *header = &line->header;
	end_sample(reader, line->kind == TK_PERF_LINE_HEADER ? SAMPLE : POSSIBLE_SAMPLE);
	reader->has_headers |= reader->owner == SAMPLE;
	reader->context.timed |= header->has_time;
	reader->header = *header;
	reader->command = tk_import_slice(profile, header->command);
	reader->event = tk_import_slice(profile, header->event);
	reader->header_has_address = line->has_frame;
	reader->header_line.count = 0;
	if (reader->owner != SAMPLE || reader->events.count == TK_PERF_MAX_EVENTS)
		tk_unread_add(&reader->header_line, lines);
	if (line->has_frame)
		reader->header_frame = tk_perf_frames_intern(&reader->known_frames, &line->frame);
	else if (reader->event.i && !tk_slice_is_empty(tk_slice_trim(header->rest)))
		reader->header_frame =
			tk_profile_synthetic_frame(profile, tk_string(profile, reader->event));
}

static void read_frame(struct reader *reader, const struct tk_perf_frame *frame,
		       const struct tk_lines *lines)
{
	if (reader->owner == NOTHING) {
		tk_unread_add(&reader->unread, lines);
		return;
	}
	if (reader->owner == HEADERLESS) {
		reader->header = (struct tk_perf_header){0};
		reader->command = reader->event = (tk_string_id){0};
	}
	reader->has_headers |= reader->owner == POSSIBLE_SAMPLE;
	if (reader->owner != DEFERRED_SAMPLES)
		reader->owner = SAMPLE;
	if (reader->owner == SAMPLE && tk_perf_parse_cookie(frame, &reader->cookie))
		reader->lacks_callers = true;
	else
		TK_PUSH(reader->frames, tk_perf_frames_intern(&reader->known_frames, frame));
}

static void read_source(struct reader *reader, const struct tk_perf_line *line)
{
	tk_frame_id *last = reader->frames.count ? &reader->frames.items[reader->frames.count - 1]
						 : &reader->header_frame;
	if (last->i == TK_NONE || !line->number)
		return;
	struct tk_frame frame = *tk_frame(reader->profile, *last);
	frame.file = tk_import_slice(reader->profile, line->file);
	frame.line = (uint32_t)TK_MIN(line->number, (uint64_t)UINT32_MAX);
	*last = tk_frames_intern(&reader->profile->frames, frame);
}

static void read_comment(struct tk_profile *profile, struct tk_slice line)
{
	struct tk_slice key = tk_slice_take_until(&line, ':');
	if (tk_slice_starts_with(key, "# hostname"))
		profile->host = tk_import_slice(profile, tk_slice_trim(line));
	else if (tk_slice_starts_with(key, "# cmdline"))
		profile->command = tk_import_slice(profile, tk_slice_trim(line));
}

// Where there are headers, frames may still follow: some files have a blank line after each line.
static void end_chain(struct reader *reader)
{
	reader->marks_chain_ends |= reader->frames.count || reader->cookie;
	reader->context.in_chain = false;
	if (!reader->has_headers)
		end_sample(reader, HEADERLESS);
}

static void read_line(struct reader *reader, const struct tk_perf_line *line,
		      const struct tk_lines *lines)
{
	switch (line->kind) {
	case TK_PERF_LINE_BLANK:
	case TK_PERF_LINE_TRAILER:
		end_chain(reader);
		break;
	case TK_PERF_LINE_COMMENT:
		read_comment(reader->profile, tk_lines_slice(lines));
		break;
	case TK_PERF_LINE_HEADER:
	case TK_PERF_LINE_POSSIBLE_HEADER:
		read_header(reader, line, lines);
		reader->context.in_chain = true;
		break;
	case TK_PERF_LINE_DEFERRED:
		end_sample(reader, DEFERRED_SAMPLES);
		reader->cookie = line->number;
		reader->context.in_chain = true;
		break;
	case TK_PERF_LINE_FRAME:
		read_frame(reader, &line->frame, lines);
		reader->context.in_chain = true;
		break;
	case TK_PERF_LINE_SOURCE:
		read_source(reader, line);
		break;
	case TK_PERF_LINE_DETAIL:
		break;
	case TK_PERF_LINE_RECORD:
		end_sample(reader, NOTHING);
		reader->profile->quality.lost += line->number;
		break;
	case TK_PERF_LINE_UNKNOWN:
		tk_unread_add(&reader->unread, lines);
		// It may have been a header, whose frames must not join the sample before.
		if (!tk_is_blank(*lines->text))
			end_sample(reader, NOTHING);
		break;
	}
}

// An editor may have dropped the last newline. The line is then whole if it ends in a frame that
// has its module, or that the file has had before.
static bool is_whole_without_newline(struct reader *reader, const struct tk_perf_line *line)
{
	if (line->kind == TK_PERF_LINE_COMMENT)
		return true;
	return line->has_frame && !line->has_trailer &&
	       (!tk_slice_is_empty(line->frame.module) ||
		tk_perf_frames_contain(&reader->known_frames, &line->frame));
}

// perf ends each call chain with a blank line, but an editor may have dropped the last. The chain
// is then taken as whole if an earlier one ended in the same function.
static bool ends_in_mid_chain(const struct reader *reader)
{
	// Some of a file's events may have been recorded without call chains.
	if (reader->header_has_address && !reader->frames.count)
		return false;
	return reader->marks_chain_ends && reader->context.in_chain && reader->owner != NOTHING &&
	       !reader->lacks_callers &&
	       tk_map_get(&reader->outer_funcs, outer_func(reader)) == TK_NONE;
}

static void end_cut_sample(struct reader *reader, bool in_chain, uint64_t line_number)
{
	tk_profile_warn(reader->profile,
			"line %" PRIu64
			": the text ends in the middle of a sample; what came before is shown",
			line_number);
	reader->profile->incomplete = true;
	reader->lacks_callers |= in_chain;
	end_sample(reader, NOTHING);
}

static struct tokay_error *read_lines(struct reader *reader, struct tk_input *in)
{
	struct tk_lines lines = {.in = in};
	while (tk_lines_next(&lines)) {
		struct tk_perf_line line;
		tk_perf_parse_line(tk_lines_slice(&lines), reader->context, &line);
		if (lines.unterminated && !is_whole_without_newline(reader, &line)) {
			end_cut_sample(reader, *lines.text == '\t' || ends_in_mid_chain(reader),
				       lines.number);
			return NULL;
		}
		read_line(reader, &line, &lines);
		if (line.kind == TK_PERF_LINE_HEADER)
			in->expansion.extra_bytes += TK_SLOW_PART_BYTES;
		if (reader->frames.count > TK_MAX_STACK_DEPTH)
			return tk_lines_error(&lines,
					      "the stack is deeper than the limit of %d frames",
					      TK_MAX_STACK_DEPTH);
	}
	if (ends_in_mid_chain(reader))
		end_cut_sample(reader, true, lines.number);
	end_sample(reader, NOTHING);
	return NULL;
}

static struct tokay_error *read_perf(struct tk_input *in, struct tk_profile *profile)
{
	TK_AUTO(reader)
	struct reader reader = {.profile = profile,
				.known_frames.profile = profile,
				.owner = HEADERLESS,
				.header_frame = TK_NO_FRAME};
	TK_TRY(read_lines(&reader, in));
	profile->timeless = !reader.context.timed;
	TK_TRY(tk_move_to_origin(profile));
	tk_perf_events_finish(&reader.events, profile);

	profile->incomplete |= reader.unread.count || reader.surplus_events.count;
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

// Only the lines that could be headers or frames have a vote. A header with few fields does not
// look like perf's, but a frame follows it.
static enum tk_match recognise(const char *head, size_t size)
{
	size_t votes = 0, typical = 0;
	bool from_perf = false;
	struct tk_perf_context context = {.in_chain = true};
	for (struct tk_slice rest = {head, head + size}; !tk_slice_is_empty(rest);) {
		struct tk_slice text = tk_slice_take_until(&rest, '\n');
		if (memchr(text.start, 0, tk_slice_length(text)))
			return TK_MATCH_NO;
		struct tk_perf_line line;
		tk_perf_parse_line(text, context, &line);
		from_perf |= tk_slice_starts_with(text, "# perf version :") ||
			     line.kind == TK_PERF_LINE_RECORD;
		votes += line.kind == TK_PERF_LINE_UNKNOWN || line.kind == TK_PERF_LINE_HEADER ||
			 line.kind == TK_PERF_LINE_POSSIBLE_HEADER ||
			 line.kind == TK_PERF_LINE_FRAME;
		typical += line.typical;
	}
	return (votes ? typical * 5 >= votes * 2 : from_perf) ? TK_MATCH_MAYBE : TK_MATCH_NO;
}

const struct tk_importer tk_import_perf = {
	.name = "perf",
	.recognise = recognise,
	.read = read_perf,
};
