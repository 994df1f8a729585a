// Reads folded stacks ("main;parse 12") into a profile.
#include "formats/folded/layout.h"
#include "formats/folded/syntax.h"
#include "formats/importer.h"
#include "formats/input/unread.h"
#include "formats/script_files.h"

// A frame of the line before, and where its text ended.
struct level {
	size_t end;
	tk_stack_id stack;
};

struct reader {
	struct tk_profile *profile;
	uint32_t counts; // In each line.
	bool from_austin;
	bool has_java;

	// Each distinct text between two ";" has a frame of its own: that of text N is N - 1.
	struct tk_string_table texts;
	TK_ARRAY(size_t) text_lengths; // By frame.

	// Neighbouring lines mostly start alike, and that part needs no look-ups.
	struct tk_buffer previous;
	TK_ARRAY(struct level) levels;
	struct tk_folded_names split;

	struct tk_unread unread;
	struct tk_unread comments_like_stacks;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_strings_release(&reader->texts);
	free(reader->text_lengths.items);
	tk_buffer_release(&reader->previous);
	free(reader->levels.items);
	tk_folded_names_release(&reader->split);
}

static struct tk_frame make_frame(struct reader *reader, struct tk_slice text)
{
	struct tk_profile *profile = reader->profile;
	struct tk_folded_frame parts = tk_folded_parse_frame(text);
	struct tk_func func = {
		.name = tk_import_slice(profile, parts.name),
		.library = TK_NO_LIBRARY,
		.file = tk_import_slice(profile, parts.file),
		.flags = tk_is_script_file(parts.file) ? TK_FUNC_MANAGED : 0,
	};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.line = parts.line;
	frame.inline_depth = parts.inlined;
	if (parts.java)
		frame.category = tk_profile_category(profile, "Java", "yellow");
	reader->has_java |= parts.java;
	return frame;
}

// None if the text is empty.
static tk_frame_id frame_of(struct reader *reader, struct tk_slice text)
{
	tk_string_id id = tk_strings_intern(&reader->texts, text.start, tk_slice_length(text));
	if (id.i > reader->text_lengths.count) {
		tk_frames_add(&reader->profile->frames, make_frame(reader, text));
		TK_PUSH(reader->text_lengths, strlen(reader->texts.texts.items[id.i]));
	}
	return (tk_frame_id){id.i - 1};
}

// Keeps the levels that `text` shares with the line before, and returns the rest of it.
static struct tk_slice skip_shared_levels(struct reader *reader, struct tk_slice text)
{
	size_t shared = 0, begin = 0, length = tk_slice_length(text);
	for (; shared < reader->levels.count; shared++) {
		size_t end = reader->levels.items[shared].end;
		if (end > length || (end < length && text.start[end] != ';') ||
		    memcmp(text.start + begin, reader->previous.data + begin, end - begin) != 0 ||
		    tk_folded_name_goes_on((struct tk_slice){text.start + end, text.end}))
			break;
		begin = end;
	}
	reader->levels.count = shared;
	reader->previous.size = begin;
	tk_buffer_put(&reader->previous, text.start + begin, length - begin);
	return (struct tk_slice){text.start + begin, text.end};
}

// A line's new frames make consecutive rows, so a later line that goes the same way mostly finds
// its next one there. That spares two look-ups in tables too large for the cache.
static tk_stack_id stack_below(struct reader *reader, tk_stack_id parent, struct tk_slice text)
{
	struct tk_stack_table *stacks = &reader->profile->stacks;
	uint32_t next = parent.i + 1;
	if (next < stacks->count && stacks->parent[next].i == parent.i) {
		uint32_t frame = stacks->frame[next].i;
		if (reader->text_lengths.items[frame] == tk_slice_length(text) &&
		    !memcmp(reader->texts.texts.items[frame + 1], text.start,
			    tk_slice_length(text)))
			return (tk_stack_id){next};
	}
	tk_frame_id frame = frame_of(reader, text);
	return frame.i == TK_NONE ? parent : tk_stacks_intern(stacks, parent, frame);
}

// Returns false if the stack is too deep.
static bool read_stack(struct reader *reader, struct tk_slice text, tk_stack_id *stack)
{
	struct tk_slice rest = skip_shared_levels(reader, text);
	size_t shared = reader->levels.count;
	*stack = shared ? reader->levels.items[shared - 1].stack : TK_NO_STACK;
	if (tk_slice_is_empty(rest))
		return true;
	// The rest starts with the ";" after the shared levels, which makes one empty name.
	if (!tk_folded_split(rest, TK_MAX_STACK_DEPTH - shared + !!shared, &reader->split))
		return false;
	for (size_t i = 0; i < reader->split.names.count; i++) {
		struct tk_slice name = reader->split.names.items[i];
		if (tk_slice_is_empty(name))
			continue;
		*stack = stack_below(reader, *stack, name);
		if (i < reader->split.settled)
			TK_PUSH(reader->levels, {(size_t)(name.end - text.start), *stack});
	}
	return true;
}

// Austin's counts are not samples. It says so in comments above them.
static void read_comment(struct reader *reader, struct tk_slice comment)
{
	struct tk_profile *profile = reader->profile;
	reader->from_austin |= tk_slice_starts_with(comment, "# austin: ");
	if (!reader->from_austin || profile->values.count ||
	    !tk_slice_starts_with(comment, "# mode: "))
		return;
	if (tk_slice_ends_with(comment, "memory"))
		tk_profile_add_value(profile, "bytes", "bytes", 0);
	else
		tk_profile_add_value(profile, "time", "microseconds", 1e3);
}

static struct tokay_error *read_line(struct reader *reader, const struct tk_lines *lines)
{
	struct tk_slice line = tk_slice_trim(tk_lines_slice(lines)), text = line;
	if (tk_slice_is_empty(line))
		return NULL;
	double counts[2];
	bool readable = true;
	for (uint32_t i = reader->counts; readable && i--;)
		readable = tk_folded_take_count(&text, &counts[i]);
	if (*line.start == '#') {
		if (readable && tk_slice_contains(text, ";") && !tk_is_blank(text.start[1]))
			tk_unread_add(&reader->comments_like_stacks, lines);
		read_comment(reader, line);
		return NULL;
	}
	if (!readable) {
		tk_unread_add(&reader->unread, lines);
		return NULL;
	}

	struct tk_sample sample = {0};
	if (!read_stack(reader, text, &sample.stack))
		return tk_lines_error(lines, "the stack is deeper than the limit of %d frames",
				      TK_MAX_STACK_DEPTH);
	struct tk_samples *samples = &reader->profile->threads.items[0].samples;
	size_t row = tk_samples_add(samples, sample);
	for (uint32_t i = 0; i < reader->counts; i++)
		tk_samples_set_value(samples, row, i, counts[i]);
	return NULL;
}

static void choose_counts(struct reader *reader, struct tk_input *in)
{
	struct tk_profile *profile = reader->profile;
	enum tk_folded_counts counts = tk_folded_find_counts(in->at, tk_input_left(in));
	reader->counts = counts == TK_FOLDED_TWO_COUNTS ? 2 : 1;
	if (counts == TK_FOLDED_UNCLEAR)
		tk_profile_warn(profile, "the first line ends in two numbers; the last is taken as "
					 "its count, and the other as part of a name");
	if (counts != TK_FOLDED_TWO_COUNTS)
		return;
	tk_profile_add_value(profile, "before", "samples", 0);
	profile->default_value = tk_profile_add_value(profile, "after", "samples", 0);
}

// "_[i]" does not say which language a frame is in.
static void categorize_inlined_java(struct tk_profile *profile)
{
	uint8_t java = tk_profile_category(profile, "Java", "yellow");
	for (size_t i = 0; i < profile->frames.rows.count; i++)
		if (profile->frames.rows.items[i].inline_depth)
			profile->frames.rows.items[i].category = java;
}

static struct tokay_error *read_folded(struct tk_input *in, struct tk_profile *profile)
{
	profile->timeless = true;
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 0, "Program"), 0, "Program");
	profile->threads.items[0].main = true;

	TK_AUTO(reader) struct reader reader = {.profile = profile};
	choose_counts(&reader, in);
	for (struct tk_lines lines = {.in = in}; tk_lines_next(&lines);)
		TK_TRY(read_line(&reader, &lines));
	if (reader.has_java)
		categorize_inlined_java(profile);
	profile->incomplete = reader.unread.count;
	tk_unread_warn(&reader.unread, profile,
		       reader.counts == 2
			       ? "it does not end in two counts, as the lines before it do"
			       : "it does not end in a count such as 1200 or 0.5");
	tk_unread_warn(&reader.comments_like_stacks, profile,
		       "it starts with #, as a comment does");
	return NULL;
}

static enum tk_match recognise(const char *head, size_t size)
{
	return tk_folded_recognise(head, size) ? TK_MATCH_MAYBE : TK_MATCH_NO;
}

const struct tk_importer tk_import_folded = {
	.name = "folded",
	.recognise = recognise,
	.read = read_folded,
};
