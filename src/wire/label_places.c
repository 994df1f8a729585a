// Finds where labels belong among the frames of a walk.
#include "wire/labels.h"

enum {
	// A walk crosses from one stack to another only at a signal frame.
	MOST_RUNS = 4,
	NOWHERE = -1,
};

// Further than this, the next frame is taken to be on another stack.
#define LARGEST_FRAME_BYTES (UINT64_C(64) << 20)

// Frames on one stack, whose stack pointers rise.
struct run {
	uint32_t first;
	uint32_t last;
};

TK_INLINE uint32_t find_runs(const struct tk_label_frames *frames, struct run runs[MOST_RUNS])
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < frames->depth; i++) {
		if (!i || frames->sps[i] - frames->sps[i - 1] > LARGEST_FRAME_BYTES) {
			count += count < MOST_RUNS;
			runs[count - 1].first = i;
		}
		runs[count - 1].last = i;
	}
	return count;
}

TK_INLINE int64_t frame_in_run(const uint64_t *sps, struct run run, uint64_t place)
{
	if (place < sps[run.first] || place >= sps[run.last])
		return NOWHERE;
	while (run.last - run.first > 1) {
		uint32_t middle = (run.first + run.last) / 2;
		*(sps[middle] <= place ? &run.first : &run.last) = middle;
	}
	return run.first;
}

TK_INLINE int64_t frame_of(const struct tk_label *label, const struct tk_label_frames *frames,
			   const struct run *runs, uint32_t run_count)
{
	uint64_t place = tk_label_place(label);
	for (uint32_t i = run_count; i--;) {
		int64_t frame = frame_in_run(frames->sps, runs[i], place);
		if (frame != NOWHERE)
			return frame;
	}
	const struct run *outer = &runs[run_count - 1];
	if (place < frames->stack_low || place >= frames->stack_high)
		return NOWHERE;
	if (place >= frames->sps[outer->last])
		return frames->depth - frames->whole;
	// Its function has returned.
	return label->place & TK_LABEL_LOOSE ? (int64_t)outer->first : NOWHERE;
}

TK_SIGSAFE uint32_t tk_labels_place(const struct tk_labels *labels,
				    const struct tk_label_frames *frames,
				    struct tk_placed_label *placed, uint32_t count)
{
	struct run runs[MOST_RUNS];
	uint32_t run_count = find_runs(frames, runs), outermost = 0, first = count;
	uint32_t label_count = run_count ? TK_MIN(labels->count, (uint32_t)TK_MAX_LABELS) : 0;

	// Newest first. A label that has outlived its function still holds those pushed after it.
	uint64_t newer_place = 0;
	for (const struct tk_label *label = labels->items + label_count; label-- > labels->items;) {
		int64_t frame = frame_of(label, frames, runs, run_count);
		bool loose = label->place & TK_LABEL_LOOSE;
		if (frame == NOWHERE || (!loose && label->place == newer_place))
			continue;
		newer_place = label->place;
		outermost = TK_MAX(outermost, (uint32_t)frame);
		placed[count++] =
			(struct tk_placed_label){label, loose ? outermost : (uint32_t)frame};
	}
	for (uint32_t a = first, b = count; a + 1 < b; a++, b--) {
		struct tk_placed_label swapped = placed[a];
		placed[a] = placed[b - 1];
		placed[b - 1] = swapped;
	}
	for (uint32_t i = first; i < count; i++) {
		struct tk_placed_label moved = placed[i];
		uint32_t at = i;
		for (; at && placed[at - 1].inner_frames < moved.inner_frames; at--)
			placed[at] = placed[at - 1];
		placed[at] = moved;
	}
	return count;
}
