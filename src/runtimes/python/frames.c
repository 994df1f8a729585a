// Follows the links between frames.
//
// A signal may come between any two of the interpreter's stores, and the compiler may have put
// those in any order. So from 3.11, when frames became plain memory that is reused, a link is
// loaded from only if it leads to one of three places:
// - the thread's C stack, which holds the frame that marks a group's end;
// - one of the thread's chunks of frames, which is unlinked before it is unmapped;
// - a generator on the thread's list of exception states, which is there only while it runs.
// Any other is read with a check. Earlier versions link only finished frame objects, and hold a
// reference to each.
#include "runtimes/python/frames.h"

#include "runtimes/python/asyncio.h"

enum {
	OWNED_BY_GENERATOR = 1,
	OWNED_BY_C_STACK = 3, // Or any above.
	FRAME_BYTES = 80,     // Enough for every field that is read.
	OLD_FRAME_BYTES = 112,
	PAGE_BYTES = 4096,
	MAX_SKIPPED_CHUNKS = 4,
};

// The header of a chunk.
struct chunk {
	uint64_t previous;
	uint64_t size;
};

TK_INLINE const struct tk_python_layout *layout_of(const struct tk_python_frames *frames)
{
	return &frames->reader.python->layout;
}

TK_SIGSAFE static bool is_on_c_stack(struct tk_python_frames *frames, uint64_t address, size_t size)
{
	struct tk_stack_reader *stack = &frames->stack;
	struct tk_window window;
	if (tk_window_holds(&stack->window, address, size))
		return true;
	if (!stack->target || !stack->target->find_stack(stack->target, address, &window))
		return false;
	stack->window = window;
	return tk_window_holds(&window, address, size);
}

TK_INLINE bool is_in_chunk(struct tk_python_cursor *at)
{
	uint64_t start = at->chunk;
	for (unsigned i = 0; start && i <= MAX_SKIPPED_CHUNKS; i++) {
		const struct chunk *chunk = (const struct chunk *)start;
		if (chunk->size >= FRAME_BYTES && at->frame - start <= chunk->size - FRAME_BYTES) {
			at->chunk = start;
			return true;
		}
		start = chunk->previous;
	}
	return false;
}

// A generator is put on the list just before its frame is linked, and taken off just after it is
// unlinked, so the list may be one ahead.
TK_INLINE bool is_running_generator(const struct tk_python_layout *layout,
				    struct tk_python_cursor *at)
{
	uint64_t wanted = at->frame - layout->generator.frame + layout->generator.exception;
	uint64_t state = at->exception;
	for (unsigned i = 0; state && i < 2 && state != wanted; i++)
		state = ((const uint64_t *)state)[1];
	at->exception = state == wanted ? state : at->exception;
	return state == wanted;
}

// Frames mostly lie just below the ones that they call, so it copies what precedes this one too.
TK_SIGSAFE static const uint8_t *copy_frame(struct tk_python_frames *frames, uint64_t frame,
					    size_t size)
{
	struct tk_address_range *copied = &frames->copied;
	if (frame < copied->start || frame + size > copied->end) {
		bool reads_ahead = frames->reader.memory->is_own && layout_of(frames)->minor >= 11;
		uint64_t before =
			reads_ahead ? TK_MIN(frame % PAGE_BYTES, sizeof frames->copy - size) : 0;
		*copied = (struct tk_address_range){0};
		if (!tk_python_read(&frames->reader, frame - before, frames->copy, before + size))
			return NULL;
		*copied = (struct tk_address_range){frame - before, frame + size};
	}
	return frames->copy + (frame - copied->start);
}

// The fields of the frame at the cursor, until the next call. NULL if they cannot be read.
TK_SIGSAFE static const uint8_t *view_frame(struct tk_python_frames *frames,
					    struct tk_python_cursor *at)
{
	const struct tk_python_layout *layout = layout_of(frames);
	if (!tk_python_is_address(at->frame))
		return NULL;
	bool is_alive = frames->thread.is_alive;
	// From 3.9, the frames of a thread that is cut off at exit are never freed.
	if (layout->minor <= 10)
		return is_alive || frames->code_is_alive
			       ? (const uint8_t *)at->frame
			       : copy_frame(frames, at->frame, OLD_FRAME_BYTES);
	if ((is_alive && (is_in_chunk(at) || is_running_generator(layout, at))) ||
	    is_on_c_stack(frames, at->frame, FRAME_BYTES))
		return (const uint8_t *)at->frame;
	return copy_frame(frames, at->frame, FRAME_BYTES);
}

// False on a cycle, which Brent's method finds.
TK_INLINE bool step(const struct tk_python_layout *layout, struct tk_python_cursor *at,
		    const uint8_t *frame)
{
	if (!(at->steps & (at->steps + 1)))
		at->landmark = at->frame;
	at->steps++;
	at->frame = tk_python_u64(frame, layout->frame.previous);
	return at->frame != at->landmark;
}

TK_INLINE uint64_t fail(struct tk_python_frames *frames)
{
	frames->failed = true;
	frames->in_group = false;
	return 0;
}

// Reads a _PyCFrame's innermost frame, and the _PyCFrame before it.
TK_SIGSAFE static bool read_cframe(struct tk_python_frames *frames, uint64_t address,
				   uint64_t *frame, uint64_t *previous)
{
	const struct tk_python_layout *layout = layout_of(frames);
	*frame = *previous = 0;
	if (address - frames->thread.address <= 512) // The thread state's own has neither.
		return true;
	uint8_t room[24];
	size_t size = layout->cframe.previous + 8U;
	const uint8_t *bytes = tk_python_view(&frames->reader, is_on_c_stack(frames, address, size),
					      address, room, size);
	if (bytes) {
		*frame = tk_python_u64(bytes, layout->cframe.frame);
		*previous = tk_python_u64(bytes, layout->cframe.previous);
	}
	return bytes;
}

TK_SIGSAFE void tk_python_frames_start(struct tk_python_frames *frames,
				       struct tk_python_reader reader,
				       const struct tk_python_thread *thread,
				       struct tk_python_kept *kept, struct tk_unwind_target *target)
{
	const struct tk_python *python = reader.python;
	frames->failed = frames->is_doubted = frames->in_group = false;
	frames->code_is_alive =
		thread->is_alive ||
		(reader.memory->is_own && python->layout.minor >= 9 && !python->unlinks_late);
	frames->reader = reader;
	frames->thread = *thread;
	frames->kept = kept;
	frames->stack = (struct tk_stack_reader){target};
	frames->at = (struct tk_python_cursor){thread->frame, thread->chunk, thread->exception};
	frames->await_count = frames->await_next = 0;
	frames->copied = (struct tk_address_range){0};
	frames->cframe = python->layout.thread.cframe ? thread->frame : 0;
	if (frames->cframe &&
	    !read_cframe(frames, frames->cframe, &frames->at.frame, &(uint64_t){0}))
		fail(frames);
}

// In 3.11, each group has a _PyCFrame, and ends where the one before it begins.
TK_SIGSAFE static uint64_t begin_by_cframe(struct tk_python_frames *frames)
{
	uint64_t anchor = frames->cframe, frame;
	if (!read_cframe(frames, anchor, &frame, &frames->cframe) || frame != frames->at.frame ||
	    !read_cframe(frames, frames->cframe, &frames->group_end, &(uint64_t){0}))
		return fail(frames);
	return anchor;
}

// From 3.12, each group ends in a frame that lies on the C stack.
TK_SIGSAFE static uint64_t begin_by_entry_frame(struct tk_python_frames *frames)
{
	const struct tk_python_layout *layout = layout_of(frames);
	struct tk_python_cursor at = frames->at;
	for (const uint8_t *frame; (frame = view_frame(frames, &at));) {
		uint64_t address = at.frame;
		if (!step(layout, &at, frame))
			break;
		if (frame[layout->frame.owner] >= OWNED_BY_C_STACK) {
			frames->group_end = at.frame;
			return address;
		}
	}
	return fail(frames);
}

TK_SIGSAFE uint64_t tk_python_next_group(struct tk_python_frames *frames)
{
	unsigned minor = layout_of(frames)->minor;
	if (frames->failed || !frames->at.frame)
		return 0;
	frames->in_group = true;
	return minor <= 10   ? TK_PYTHON_NO_ANCHOR
	       : minor == 11 ? begin_by_cframe(frames)
			     : begin_by_entry_frame(frames);
}

// The generator or coroutine that a frame belongs to, or 0.
TK_INLINE uint64_t generator_of(const struct tk_python_layout *layout, uint64_t address,
				const uint8_t *frame)
{
	if (layout->minor <= 10)
		return tk_python_u64(frame, layout->frame.generator);
	return frame[layout->frame.owner] == OWNED_BY_GENERATOR ? address - layout->generator.frame
								: 0;
}

// The cursor has just left this coroutine. Unless another awaits it, it may be a task's.
TK_SIGSAFE __attribute__((noinline)) static void add_task(struct tk_python_frames *frames,
							  uint64_t coroutine)
{
	struct tk_python_cursor at = frames->at;
	const uint8_t *caller = view_frame(frames, &at);
	if (caller && generator_of(layout_of(frames), at.frame, caller))
		return;
	frames->await_next = 0;
	frames->await_count = tk_python_running_task(&frames->reader, &frames->thread, coroutine,
						     frames->awaits, TK_COUNT(frames->awaits));
}

// Passes the frame at the cursor, and gives 0 if that is not one to show.
TK_INLINE uint64_t take_frame(struct tk_python_frames *frames)
{
	const struct tk_python_layout *layout = layout_of(frames);
	uint64_t address = frames->at.frame;
	bool is_alive = frames->code_is_alive && !frames->is_doubted;
	const uint8_t *frame = view_frame(frames, &frames->at);
	if (!frame || !step(layout, &frames->at, frame))
		return fail(frames);
	frames->in_group = layout->minor >= 11 && frames->at.frame != frames->group_end;
	if (layout->minor >= 12 && frame[layout->frame.owner] >= OWNED_BY_C_STACK)
		return 0;

	struct tk_python_site site = tk_python_site_of(layout, frame);
	uint64_t place = tk_python_place(&frames->reader, &site, is_alive);
	if (!place)
		return fail(frames);
	if (place & TK_PYTHON_IS_COROUTINE)
		add_task(frames, generator_of(layout, address, frame));
	if (place & TK_PYTHON_IS_THREAD_START)
		tk_python_update_thread_name(&frames->reader, address, frames->kept);
	return place & TK_PYTHON_IS_HIDDEN ? 0 : place & ~(uint64_t)TK_PYTHON_PLACE_FLAGS;
}

TK_SIGSAFE uint64_t tk_python_next_frame(struct tk_python_frames *frames)
{
	if (frames->await_next < frames->await_count)
		return frames->awaits[frames->await_next++];
	uint64_t code = 0;
	while (frames->in_group && !code)
		code = take_frame(frames);
	return code;
}

TK_SIGSAFE struct tk_python_site tk_python_peek_site(struct tk_python_frames *frames)
{
	struct tk_python_cursor at = frames->at;
	const uint8_t *frame = view_frame(frames, &at);
	return frame ? tk_python_site_of(layout_of(frames), frame) : (struct tk_python_site){0};
}

TK_SIGSAFE uint64_t tk_python_count_frames(struct tk_python_frames *frames)
{
	struct tk_python_cursor at = frames->at;
	const uint8_t *frame;
	while ((frame = view_frame(frames, &at)) && step(layout_of(frames), &at, frame))
		continue;
	return at.steps - frames->at.steps;
}
