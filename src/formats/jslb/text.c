// Gives a JSLB file to a JSON reader as one text.
#include "formats/jslb/text.h"

#include "base/alloc.h"
#include "formats/input/limits.h"
#include "formats/input/source.h"

#define NO_SLAB UINT32_MAX
#define KEY "\"$s\""
#define NUMBERS "[" KEY "]"

// Where a run of the text comes from.
struct piece {
	uint64_t text_offset;
	uint64_t file_offset;
	uint32_t slab; // The array of numbers that it stands for, or NO_SLAB.
};

struct text {
	const struct tk_jslb *jslb;
	struct tk_jslb_slab open[TK_MAX_SLAB_NESTING]; // What is left of each, the root first.
	size_t depth;
	uint64_t bytes_left; // That the slabs in use may add up to.

	struct tk_cursor pending; // What to give next.
	uint64_t size;            // Given so far.
	TK_ARRAY(struct piece) pieces;
};

static bool is_space(uint8_t byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

// Steps over white space, and then over `byte` if it is there.
static bool skip_byte(struct tk_cursor *in, uint8_t byte)
{
	while (in->at < in->end && is_space(*in->at))
		in->at++;
	bool found = in->at < in->end && *in->at == byte;
	in->at += found;
	return found;
}

// `in` is after the key. An index too large for 32 bits stays too large.
static bool take_index(struct tk_cursor *in, uint64_t *index)
{
	if (!skip_byte(in, ':'))
		return false;
	while (in->at < in->end && is_space(*in->at))
		in->at++;
	const uint8_t *digits = in->at;
	for (*index = 0; in->at < in->end && *in->at >= '0' && *in->at <= '9'; in->at++)
		*index = TK_MIN(*index * 10 + (uint64_t)(*in->at - '0'), (uint64_t)UINT32_MAX);
	return in->at > digits && skip_byte(in, '}');
}

// The next {"$s": N}, or else the empty end of `json`. Within a string its quotes would be escaped.
static struct tk_cursor find_placeholder(struct tk_cursor json, uint64_t *index)
{
	struct tk_cursor rest = json;
	for (const uint8_t *key;
	     (key = memmem(rest.at, tk_cursor_left(&rest), KEY, strlen(KEY)));) {
		const uint8_t *start = key;
		while (start > json.at && is_space(start[-1]))
			start--;
		rest.at = key + strlen(KEY);
		if (start > json.at && start[-1] == '{' && take_index(&rest, index))
			return (struct tk_cursor){json.origin, start - 1, rest.at};
	}
	return (struct tk_cursor){json.origin, json.end, json.end};
}

static void give(struct text *text, struct tk_cursor bytes, const struct tk_cursor *place,
		 uint32_t slab)
{
	text->pending = bytes;
	TK_PUSH(text->pieces, {text->size, tk_cursor_offset(place), slab});
}

static void stop_cut(struct tk_input *in, const struct text *text)
{
	in->cut = tk_jslb_cut_error(text->jslb);
}

static struct tokay_error *enter_slab(struct tk_input *in, uint64_t index,
				      const struct tk_cursor *place)
{
	struct text *text = in->state;
	if (index >= text->jslb->slab_count)
		return tk_error_at(place, "the JSLB file refers to a slab that it does not have");
	struct tk_jslb_slab slab = tk_jslb_slab(text->jslb, (uint32_t)index);
	if (tk_cursor_left(&slab.bytes) > text->bytes_left)
		return tk_error_at(place,
				   "the JSLB file repeats its slabs to more than the limit of %d "
				   "times its size",
				   TK_MAX_SLAB_REUSE);
	text->bytes_left -= tk_cursor_left(&slab.bytes);
	if (slab.item_bytes && slab.cut) {
		stop_cut(in, text);
	} else if (slab.item_bytes) {
		give(text, tk_cursor_over(NUMBERS, strlen(NUMBERS)), place, (uint32_t)index);
	} else if (text->depth < TK_MAX_SLAB_NESTING) {
		text->open[text->depth++] = slab;
	} else {
		return tk_error_at(place, "the JSLB slabs nest deeper than the limit of %d levels",
				   TK_MAX_SLAB_NESTING);
	}
	return NULL;
}

// Takes the innermost open slab up to its next placeholder, or that placeholder, or leaves it.
static void advance(struct tk_input *in)
{
	struct text *text = in->state;
	struct tk_jslb_slab *slab = &text->open[text->depth - 1];
	if (!tk_cursor_left(&slab->bytes)) {
		text->depth--;
		if (slab->cut)
			stop_cut(in, text);
		return;
	}
	uint64_t index = 0;
	struct tk_cursor next = find_placeholder(slab->bytes, &index);
	if (next.at > slab->bytes.at) {
		struct tk_cursor before =
			tk_cursor_take(&slab->bytes, (size_t)(next.at - slab->bytes.at));
		give(text, before, &before, NO_SLAB);
		return;
	}
	slab->bytes.at = next.end;
	in->error = enter_slab(in, index, &next);
}

static size_t read_text(struct tk_input *in, char *to, size_t room)
{
	struct text *text = in->state;
	while (!tk_cursor_left(&text->pending) && text->depth && !in->error && !in->cut)
		advance(in);
	size_t size = TK_MIN(room, tk_cursor_left(&text->pending));
	if (size)
		memcpy(to, tk_cursor_bytes(&text->pending, size), size);
	text->size += size;
	return size;
}

// There must be a piece. The one in question is at most a window from the end.
static const struct piece *piece_at(const struct text *text, uint64_t text_offset)
{
	const struct piece *piece = &text->pieces.items[text->pieces.count - 1];
	while (piece->text_offset > text_offset)
		piece--;
	return piece;
}

static uint64_t file_offset_of(const struct tk_input *in, uint64_t text_offset)
{
	const struct text *text = in->state;
	if (!text->pieces.count)
		return tk_cursor_offset(&text->open[0].bytes);
	const struct piece *piece = piece_at(text, text_offset);
	return piece->file_offset + text_offset - piece->text_offset;
}

static void close_text(void *state)
{
	free(((struct text *)state)->pieces.items);
	free(state);
}

static const struct tk_source source = {read_text, close_text, .file_offset_of = file_offset_of};

struct tk_input *tk_jslb_text(const struct tk_jslb *jslb)
{
	struct text *text = TK_NEW(struct text, 1);
	text->jslb = jslb;
	text->open[text->depth++] = tk_jslb_slab(jslb, jslb->root);
	text->bytes_left = (uint64_t)tk_cursor_left(&jslb->file) * TK_MAX_SLAB_REUSE;
	return tk_input_create(&source, text, NULL);
}

bool tk_jslb_read_reference(struct tk_json_reader *json, struct tk_jslb_slab *out)
{
	struct tk_input *in = json->in;
	if (in->source != &source || tk_json_peek(json) != TK_JSON_STRING)
		return false;
	const struct text *text = in->state;
	const struct piece *piece = piece_at(text, tk_input_offset(in));
	if (piece->slab == NO_SLAB)
		return false;
	*out = tk_jslb_slab(text->jslb, piece->slab);
	do
		tk_json_skip(json);
	while (tk_json_item(json));
	return true;
}
