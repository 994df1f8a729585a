// Turns stacks into rows of `stacks` and `frames`, and back.
#include "fleet/stacks.h"

#include "fleet/frames.h"

enum {
	FAN = 16,
};

// The depth of the stack that a row refers to. Rows start at multiples of 16; those that end at one
// start at a multiple of 256, and so on. A stack a million deep is then five rows.
static uint32_t depth_above(uint32_t depth)
{
	uint64_t unit = FAN;
	while (depth % unit == 0)
		unit *= FAN;
	return (uint32_t)(depth - depth % unit);
}

struct encoder {
	struct tk_stack_dictionaries *to;
	const struct tk_profile *profile;
	uint64_t *frame_hashes;
	uint64_t *hashes;
	uint32_t *depths;
	bool *frame_is_used;
	struct tk_buffer row;
};

static void hash_all(struct encoder *encoder)
{
	const struct tk_profile *profile = encoder->profile;
	for (uint32_t i = 0; i < profile->frames.rows.count; i++) {
		encoder->row.size = 0;
		tk_row_frame(&encoder->row, profile, (tk_frame_id){i});
		encoder->frame_hashes[i] = tk_content_hash(encoder->row.data, encoder->row.size);
	}
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.parent[i].i;
		uint64_t link[] = {parent == TK_NONE ? 0 : encoder->hashes[parent],
				   encoder->frame_hashes[profile->stacks.frame[i].i]};
		encoder->hashes[i] = tk_content_hash(link, sizeof link);
		encoder->depths[i] = parent == TK_NONE ? 1 : encoder->depths[parent] + 1;
	}
}

// Returns the stack that the row refers to.
static uint32_t add_stack(struct encoder *encoder, uint32_t stack)
{
	const struct tk_stack_table *stacks = &encoder->profile->stacks;
	struct tk_buffer *row = &encoder->row;
	size_t count = encoder->depths[stack] - depth_above(encoder->depths[stack]);
	row->size = 0;
	tk_row_u64(row, 0);
	tk_buffer_uleb(row, count);
	char *frames = tk_buffer_reserve(row, count * sizeof(uint64_t));
	row->size += count * sizeof(uint64_t);
	uint32_t above = stack;
	for (; count--; above = stacks->parent[above].i) {
		uint32_t frame = stacks->frame[above].i;
		memcpy(frames + count * sizeof(uint64_t), &encoder->frame_hashes[frame],
		       sizeof(uint64_t));
		encoder->frame_is_used[frame] = true;
	}
	if (above != TK_NONE)
		memcpy(row->data, &encoder->hashes[above], sizeof(uint64_t));
	tk_dictionary_add(&encoder->to->stacks, encoder->hashes[stack], row);
	return above;
}

uint64_t *tk_stacks_encode(struct tk_stack_dictionaries *to, const struct tk_profile *profile)
{
	size_t frames = profile->frames.rows.count;
	TK_AUTO(free) uint64_t *frame_hashes = TK_NEW(uint64_t, frames);
	TK_AUTO(free) uint32_t *depths = TK_NEW(uint32_t, profile->stacks.count);
	TK_AUTO(free) bool *frame_is_used = TK_NEW(bool, frames);
	struct encoder encoder = {to,           profile,
				  frame_hashes, TK_NEW(uint64_t, profile->stacks.count),
				  depths,       frame_is_used};
	hash_all(&encoder);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			for (uint32_t stack = samples->stack[row].i;
			     stack != TK_NONE &&
			     !tk_dictionary_has(&to->stacks, encoder.hashes[stack]);)
				stack = add_stack(&encoder, stack);
	}
	for (uint32_t i = 0; i < frames; i++) {
		if (!frame_is_used[i] || tk_dictionary_has(&to->frames, frame_hashes[i]))
			continue;
		encoder.row.size = 0;
		tk_row_frame(&encoder.row, profile, (tk_frame_id){i});
		tk_dictionary_add(&to->frames, frame_hashes[i], &encoder.row);
	}
	tk_buffer_release(&encoder.row);
	return encoder.hashes;
}

// A fetched row of `stacks`.
struct segment {
	uint64_t parent;
	size_t first_frame;
	size_t end_frame;
	tk_stack_id stack; // None until it is built.
};

struct decoder {
	struct tk_profile *profile;
	struct tk_map *stacks; // To segments.
	struct tk_map frames;  // To the profile's frames.
	TK_ARRAY(struct segment) segments;
	TK_ARRAY(uint64_t) segment_frames;
	TK_ARRAY(struct segment *) unbuilt;
};

static void tk_auto_decoder(struct decoder *decoder)
{
	tk_map_release(&decoder->frames);
	free(decoder->segments.items);
	free(decoder->segment_frames.items);
	free(decoder->unbuilt.items);
}

static uint32_t take_segment(void *context, struct tk_cursor *row)
{
	struct decoder *decoder = context;
	struct segment segment = {.parent = tk_cursor_u64(row),
				  .first_frame = decoder->segment_frames.count,
				  .stack = TK_NO_STACK};
	if (segment.parent)
		tk_map_slot(decoder->stacks, segment.parent);
	for (size_t left = tk_row_take_length(row); left; left--) {
		uint64_t frame = tk_cursor_u64(row);
		tk_map_slot(&decoder->frames, frame);
		TK_PUSH(decoder->segment_frames, frame);
	}
	segment.end_frame = decoder->segment_frames.count;
	TK_PUSH(decoder->segments, segment);
	return (uint32_t)decoder->segments.count - 1;
}

static uint32_t take_frame(void *profile, struct tk_cursor *row)
{
	return tk_row_take_frame(row, profile).i;
}

// Builds a segment and those above it. False if the rows form a cycle.
static bool build(struct decoder *decoder, struct segment *segment)
{
	while (segment && segment->stack.i == TK_NONE) {
		if (decoder->unbuilt.count == decoder->segments.count)
			return false;
		TK_PUSH(decoder->unbuilt, segment);
		segment = segment->parent
				  ? &decoder->segments
					     .items[tk_map_get(decoder->stacks, segment->parent)]
				  : NULL;
	}
	for (tk_stack_id stack = segment ? segment->stack : TK_NO_STACK; decoder->unbuilt.count;) {
		segment = decoder->unbuilt.items[--decoder->unbuilt.count];
		for (size_t i = segment->first_frame; i < segment->end_frame; i++) {
			tk_frame_id frame = {
				tk_map_get(&decoder->frames, decoder->segment_frames.items[i])};
			stack = tk_stacks_intern(&decoder->profile->stacks, stack, frame);
		}
		segment->stack = stack;
	}
	return true;
}

struct tokay_error *tk_stacks_fetch(struct tk_fleet *fleet, struct tk_map *wanted,
				    struct tk_profile *profile)
{
	TK_AUTO(decoder) struct decoder decoder = {.profile = profile, .stacks = wanted};
	TK_TRY(tk_dictionary_fetch(fleet, "stacks", wanted, take_segment, &decoder));
	TK_TRY(tk_dictionary_fetch(fleet, "frames", &decoder.frames, take_frame, profile));
	struct tk_map_entry *entries = wanted->entries.items;
	for (size_t i = 0; i < wanted->entries.count; i++)
		if (!build(&decoder, &decoder.segments.items[entries[i].value]))
			return tk_fleet_error(fleet,
					      "the table of stacks is damaged: it has a cycle");
	for (size_t i = 0; i < wanted->entries.count; i++)
		entries[i].value = decoder.segments.items[entries[i].value].stack.i;
	return NULL;
}
