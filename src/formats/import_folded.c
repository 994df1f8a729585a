// Reads folded stacks ("main;parse 12") into a profile.
#include "formats/importer.h"
#include "formats/input/slice.h"
#include "formats/input/unread.h"

#define JAVA_SUFFIX "_[j]"

// A frame of the line before, and where its name ended.
struct level {
	size_t end;
	tk_stack_id stack;
};

struct reader {
	struct tk_profile *profile;
	TK_ARRAY(tk_frame_id) frames[2];     // By the name's string, for native code and for Java.
	TK_ARRAY(struct tk_slice) spellings; // By frame; empty where the file has a suffix too.
	// Neighbouring lines mostly start alike, and that part needs no look-ups.
	struct tk_buffer previous;
	TK_ARRAY(struct level) levels;
	struct tk_unread unread;
	struct tk_unread comments_like_stacks;
};

static void tk_auto_reader(struct reader *reader)
{
	free(reader->frames[0].items);
	free(reader->frames[1].items);
	free(reader->spellings.items);
	tk_buffer_release(&reader->previous);
	free(reader->levels.items);
}

// The count is the last word: names contain spaces too. A byte that is no digit follows `line`.
static bool split_line(struct tk_slice line, struct tk_slice *stack, double *count)
{
	struct tk_slice word = tk_slice_take_last_word(&line);
	if (tk_slice_is_empty(line) || tk_slice_is_empty(word) ||
	    strspn(word.start, "0123456789.eE+-") != tk_slice_length(word))
		return false;
	char *end;
	*count = strtod(word.start, &end);
	*stack = tk_slice_trim(line);
	return end == word.end && fabs(*count) <= 1e100;
}

static tk_frame_id frame_named(struct reader *reader, struct tk_slice name)
{
	struct tk_profile *profile = reader->profile;
	bool java = tk_slice_ends_with(name, JAVA_SUFFIX);
	tk_string_id text =
		tk_strings_intern(&profile->strings, name.start,
				  tk_slice_length(name) - (java ? strlen(JAVA_SUFFIX) : 0));
	while (reader->frames[java].count <= text.i)
		TK_PUSH(reader->frames[java], TK_NO_FRAME);
	tk_frame_id *known = &reader->frames[java].items[text.i];
	if (known->i == TK_NONE) {
		struct tk_func func = {.name = text, .library = TK_NO_LIBRARY};
		struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
		if (java)
			frame.category = tk_profile_category(profile, "Java", "yellow");
		*known = tk_frames_add(&profile->frames, frame);
		const char *kept = tk_string(profile, text);
		TK_PUSH(reader->spellings, {kept, java ? kept : kept + strlen(kept)});
	}
	return *known;
}

// Keeps the levels that `text` shares with the line before, and returns the rest of it.
static struct tk_slice skip_shared_levels(struct reader *reader, struct tk_slice text)
{
	size_t shared = 0, begin = 0, length = tk_slice_length(text);
	for (; shared < reader->levels.count; shared++) {
		size_t end = reader->levels.items[shared].end;
		if (end > length || (end < length && text.start[end] != ';') ||
		    memcmp(text.start + begin, reader->previous.data + begin, end - begin) != 0)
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
static tk_stack_id stack_below(struct reader *reader, tk_stack_id parent, struct tk_slice name)
{
	struct tk_stack_table *stacks = &reader->profile->stacks;
	uint32_t next = parent.i + 1;
	if (next < stacks->count && stacks->parent[next].i == parent.i) {
		struct tk_slice known = reader->spellings.items[stacks->frame[next].i];
		if (tk_slice_length(known) == tk_slice_length(name) &&
		    !memcmp(known.start, name.start, tk_slice_length(name)))
			return (tk_stack_id){next};
	}
	return tk_stacks_intern(stacks, parent, frame_named(reader, name));
}

// Returns false if the stack is too deep.
static bool read_stack(struct reader *reader, struct tk_slice text, tk_stack_id *stack)
{
	struct tk_slice rest = skip_shared_levels(reader, text);
	size_t shared = reader->levels.count;
	*stack = shared ? reader->levels.items[shared - 1].stack : TK_NO_STACK;
	while (!tk_slice_is_empty(rest)) {
		struct tk_slice name = tk_slice_take_until(&rest, ';');
		if (tk_slice_is_empty(name))
			continue;
		if (reader->levels.count == TK_MAX_STACK_DEPTH)
			return false;
		*stack = stack_below(reader, *stack, name);
		TK_PUSH(reader->levels, {(size_t)(name.end - text.start), *stack});
	}
	return true;
}

static struct tokay_error *read_line(struct reader *reader, const struct tk_lines *lines)
{
	struct tk_slice line = {lines->text, lines->text + lines->length}, text;
	struct tk_slice trimmed = tk_slice_trim(line);
	double count;
	bool readable = split_line(line, &text, &count);
	if (tk_slice_starts_with(trimmed, "#")) {
		if (readable && tk_slice_contains(text, ";") && !tk_is_blank(text.start[1]))
			tk_unread_add(&reader->comments_like_stacks, lines);
		return NULL;
	}
	if (!readable) {
		if (!tk_slice_is_empty(trimmed))
			tk_unread_add(&reader->unread, lines);
		return NULL;
	}

	struct tk_sample sample = {0};
	if (!read_stack(reader, text, &sample.stack))
		return tk_lines_error(lines, "the stack is deeper than the limit of %d frames",
				      TK_MAX_STACK_DEPTH);
	struct tk_samples *samples = &reader->profile->threads.items[0].samples;
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, count);
	return NULL;
}

static struct tokay_error *read_folded(struct tk_input *in, struct tk_profile *profile)
{
	profile->timeless = true;
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 0, "Program"), 0, "Program");
	profile->threads.items[0].main = true;

	TK_AUTO(reader) struct reader reader = {.profile = profile};
	for (struct tk_lines lines = {.in = in}; tk_lines_next(&lines);)
		TK_TRY(read_line(&reader, &lines));
	profile->incomplete = reader.unread.count;
	tk_unread_warn(&reader.unread, profile, "it does not end in a count such as 1200 or 0.5");
	tk_unread_warn(&reader.comments_like_stacks, profile,
		       "it starts with #, as a comment does");
	return NULL;
}

// Much text has a line that ends in a number, so it takes most of them, or some with a ";".
static enum tk_match recognise(const char *head, size_t size)
{
	size_t lines = 0, counted = 0, nested = 0;
	struct tk_slice rest = {head, head + size}, text;
	while (!tk_slice_is_empty(rest)) {
		struct tk_slice line = tk_slice_take_until(&rest, '\n');
		if (memchr(line.start, 0, tk_slice_length(line)))
			return TK_MATCH_NO;
		if (tk_slice_is_empty(tk_slice_trim(line)) || *tk_slice_trim(line).start == '#')
			continue;
		double count;
		bool whole = split_line(line, &text, &count);
		// A deep stack may be longer than the head.
		bool cut = !whole && line.end == head + size && tk_slice_length(line) > 4096;
		lines++;
		counted += whole;
		nested += (whole || cut) && tk_slice_contains(line, ";");
	}
	return counted * 2 > lines || (nested && nested * 4 >= lines) ? TK_MATCH_MAYBE
								      : TK_MATCH_NO;
}

const struct tk_importer tk_import_folded = {
	.name = "folded",
	.recognise = recognise,
	.read = read_folded,
};
