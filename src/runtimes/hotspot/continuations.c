// Walks copies of a continuation's chunks, and trusts a copy only if the chunk did not move.
#include "runtimes/hotspot/continuations.h"

#include <string.h>

#include "runtimes/hotspot/classes.h"
#include "runtimes/hotspot/cpu.h"
#include "runtimes/hotspot/methods.h"
#include "runtimes/hotspot/objects.h"

enum {
	WINDOW_BYTES = 2048,
	READ_BEHIND_BYTES = 128, // A frame's words are not read in order.
};

// Lets a chunk be read as a stack, at offsets in the chunk.
struct chunk_reader {
	struct tk_unwind_target target;
	struct tk_stack_reader stack;
	struct tk_hotspot *vm;
	const struct tk_frozen_frames *frames;
	struct tk_object header;
	uint64_t top;    // The innermost frame's stack pointer.
	uint64_t bottom; // Where the frames end.
	uint64_t end;
	uint8_t window[WINDOW_BYTES];
};

// Several threads may do this at once; they write the same values.
TK_SIGSAFE __attribute__((noinline)) static bool find_layout(struct tk_hotspot *vm)
{
	struct tk_continuation_layout *layout = &vm->continuations;
	uint64_t continuation = tk_boot_class(vm, "jdk/internal/vm/Continuation");
	uint64_t chunk = layout->chunk_class = tk_boot_class(vm, "jdk/internal/vm/StackChunk");
	if (!continuation || !chunk)
		return false;
	tk_objects_prepare(vm);
	layout->tail = tk_class_field_offset(vm, continuation, "tail");
	layout->parent = tk_class_field_offset(vm, chunk, "parent");
	layout->size = tk_class_field_offset(vm, chunk, "size");
	layout->sp = tk_class_field_offset(vm, chunk, "sp");
	layout->bottom = tk_class_field_offset(vm, chunk, "bottom");
	layout->arguments = tk_class_field_offset(vm, chunk, "argsize");
	layout->frames = (uint32_t)tk_vm_int(vm, chunk + vm->layout.class_size) & ~7U;
	uint64_t entry = tk_class_method(vm, continuation, "enterSpecial");
	uint64_t yield = tk_class_method(vm, continuation, "yield0");
	const uint32_t fields[] = {layout->parent, layout->size, layout->sp,
				   layout->bottom | layout->arguments};
	for (size_t i = 0; i < TK_COUNT(fields); i++)
		if (!fields[i] || fields[i] >= layout->frames)
			return false;
	if (!entry || !yield || !layout->tail || (layout->bottom && layout->arguments) ||
	    TK_MAX(layout->tail, layout->frames) > TK_OBJECT_COPY_BYTES - 8)
		return false;
	layout->entry_key = tk_method_frame_key(vm, entry, -1, 0);
	layout->yield_name = tk_managed_key_name(tk_method_frame_key(vm, yield, -1, 0));
	return true;
}

TK_SIGSAFE bool tk_frozen_frames_start(struct tk_hotspot *vm, uint64_t continuation,
				       struct tk_frozen_frames *frames)
{
	struct tk_continuation_layout *layout = &vm->continuations;
	if (layout->state == TK_RUNTIME_LATER)
		layout->state = vm->describes_continuations && find_layout(vm)
					? TK_RUNTIME_READY
					: TK_RUNTIME_UNSUPPORTED;
	if (layout->state != TK_RUNTIME_READY)
		return false;
	*frames = (struct tk_frozen_frames){continuation, tk_objects_epoch(vm), .is_first = true};
	struct tk_object object;
	if (!frames->epoch || !tk_object_read(vm, continuation, layout->tail + 8, &object))
		return false;
	frames->chunk = tk_object_reference(vm, &object, layout->tail);
	return frames->chunk;
}

TK_SIGSAFE static bool has_not_moved(struct chunk_reader *reader)
{
	struct tk_hotspot *vm = reader->vm;
	if (tk_objects_epoch(vm) != reader->frames->epoch)
		return false;
	// The mark word is left out, since marking changes it.
	struct tk_object now;
	size_t size = vm->continuations.frames;
	return !tk_objects_move_concurrently(vm) ||
	       (tk_object_read(vm, reader->header.address, size, &now) &&
		!memcmp(now.bytes + 8, reader->header.bytes + 8, size - 8));
}

TK_SIGSAFE static bool find_window(struct tk_unwind_target *target, uint64_t offset,
				   struct tk_window *out)
{
	struct chunk_reader *reader = (struct chunk_reader *)target;
	if (offset >= reader->end)
		return false;
	uint64_t start = offset - TK_MIN(offset, (uint64_t)READ_BEHIND_BYTES);
	*out = (struct tk_window){start, TK_MIN(start + WINDOW_BYTES, reader->end), reader->window};
	return tk_runtime_read(&reader->vm->runtime, reader->header.address + start, reader->window,
			       out->end - start) &&
	       has_not_moved(reader);
}

TK_SIGSAFE static bool open_chunk(struct chunk_reader *reader)
{
	struct tk_hotspot *vm = reader->vm;
	const struct tk_continuation_layout *layout = &vm->continuations;
	struct tk_object *header = &reader->header;
	if (!tk_object_read(vm, reader->frames->chunk, layout->frames, header) ||
	    tk_object_class(vm, header) != layout->chunk_class)
		return false;
	// An address that is out of date may now hold another thread's chunk.
	if (tk_objects_move_concurrently(vm) &&
	    !tk_object_refers_to(vm, header, layout->frames, reader->frames->continuation))
		return false;
	uint64_t size = tk_object_number(header, layout->size, 4);
	uint64_t bottom = layout->bottom ? tk_object_number(header, layout->bottom, 4)
					 : size - tk_object_number(header, layout->arguments, 4);
	reader->top = layout->frames + 8 * tk_object_number(header, layout->sp, 4);
	reader->bottom = layout->frames + 8 * bottom;
	reader->end = layout->frames + 8 * size;
	reader->stack = (struct tk_stack_reader){&reader->target};
	return bottom <= size;
}

// Describes the frame at `frames`, and finds its caller's stack pointers.
TK_SIGSAFE static bool read_frame(struct chunk_reader *reader, struct tk_site *site,
				  struct tk_frozen_caller *caller)
{
	struct tk_hotspot *vm = reader->vm;
	const struct tk_frozen_frames *frames = reader->frames;
	struct tk_frame_regs frame = {.pc = tk_java_cpu_return_address(&reader->stack, frames->sp),
				      .sp = frames->own_sp};
	if (tk_vm_is_interpreter(vm, frame.pc)) {
		struct tk_interpreted_frame interpreted;
		if (!tk_java_cpu_frozen_interpreted(&reader->stack, frames->sp, reader->bottom,
						    &interpreted, caller))
			return false;
		tk_site_in_method(vm, interpreted.method, interpreted.mirror, interpreted.bytecode,
				  site);
		return true;
	}
	if (!tk_site_of_frame(vm, &reader->stack, &frame, site) || site->kind != TK_SITE_CALL)
		return false;
	*caller = tk_java_cpu_frozen_compiled(frame.sp, site->frame_bytes, reader->bottom);
	return site->frame_bytes;
}

TK_SIGSAFE static enum tk_frozen_result
read_chunk(struct chunk_reader *reader, struct tk_frozen_frames *frames, struct tk_site *out)
{
	const struct tk_continuation_layout *layout = &reader->vm->continuations;
	if (!open_chunk(reader))
		return TK_FROZEN_FAILED;
	if (!frames->sp)
		frames->sp = frames->own_sp = reader->top;
	while (frames->sp < reader->bottom) {
		struct tk_site site;
		struct tk_frozen_caller caller;
		if (!read_frame(reader, &site, &caller) || caller.sp <= frames->sp)
			return TK_FROZEN_FAILED;
		// The thread is in the middle of parking: the chunk holds copies of frames that are
		// still on its stack, and have been walked already.
		if (frames->is_first &&
		    tk_managed_key_name(site.frame_keys[0]) == layout->yield_name)
			return TK_FROZEN_FAILED;
		if (out->count + site.count > TK_MAX_INLINED)
			return TK_FROZEN_MORE;
		memcpy(out->frame_keys + out->count, site.frame_keys,
		       site.count * sizeof *site.frame_keys);
		out->count += site.count;
		frames->is_first = false;
		frames->sp = caller.sp;
		frames->own_sp = caller.own_sp;
	}
	if (!has_not_moved(reader))
		return TK_FROZEN_FAILED;
	frames->chunk = tk_object_reference(reader->vm, &reader->header, layout->parent);
	frames->sp = 0;
	return TK_FROZEN_MORE;
}

// It is not inlined, so that other walks do not need its 3 KB of stack.
TK_SIGSAFE __attribute__((noinline)) enum tk_frozen_result
tk_frozen_frames_next(struct tk_hotspot *vm, struct tk_frozen_frames *frames, struct tk_site *out)
{
	out->count = 0;
	if (!frames->chunk) {
		// A return barrier always has frames in the heap, so finding none is an error.
		if (frames->is_first)
			return TK_FROZEN_FAILED;
		out->frame_keys[out->count++] = vm->continuations.entry_key;
		return TK_FROZEN_END;
	}
	struct chunk_reader reader;
	reader.target = (struct tk_unwind_target){.find_stack = find_window};
	reader.vm = vm;
	reader.frames = frames;
	return read_chunk(&reader, frames, out);
}
