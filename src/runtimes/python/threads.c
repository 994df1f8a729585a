// Matches threads with their PyThreadStates.
#include "runtimes/python/threads.h"

#include "runtimes/python/cpu.h"
#include "runtimes/python/objects.h"

enum {
	STATE_BYTES = 304, // Enough for every field that is read, in any version.
	MAX_THREADS = 1 << 16,
	ATTACHED = 1,
	WALKS_PER_NAME_READ = 64,
};

TK_INLINE size_t state_size(const struct tk_python_layout *layout)
{
	return 8 + (size_t)TK_MAX(layout->thread.id, layout->thread.chunk);
}

// False if it has no frames.
TK_SIGSAFE static bool describe(const struct tk_python_layout *layout, uint64_t address,
				const uint8_t *state, struct tk_python_thread *out)
{
	*out = (struct tk_python_thread){address};
	out->frame = tk_python_u64(state, layout->thread.cframe ?: layout->thread.frame);
	if (layout->minor >= 11) {
		out->chunk = tk_python_u64(state, layout->thread.chunk);
		out->exception = tk_python_u64(state, layout->thread.exception);
	}
	// With no frames, the _PyCFrame is one within the state itself.
	return out->frame && out->frame - address > 512;
}

TK_INLINE uint64_t finalizing_thread(const struct tk_python_reader *reader)
{
	return tk_python_static_word(reader, reader->python->state +
						     reader->python->layout.runtime.finalizing);
}

TK_INLINE bool holds_gil(const struct tk_python_reader *reader, uint64_t address)
{
	const struct tk_python *python = reader->python;
	return !python->layout.free_threaded &&
	       (int32_t)tk_python_static_word(reader, python->gil + python->layout.gil.locked) ==
		       1 &&
	       tk_python_static_word(reader, python->gil + python->layout.gil.holder) == address;
}

// A pthread_t is the address of the thread's control block. The thread pointer is at its start on
// x86-64, and at its end on AArch64.
TK_INLINE bool is_main_thread(const struct tk_python_reader *reader)
{
	const struct tk_python *python = reader->python;
	uint64_t main =
		tk_python_static_word(reader, python->state + python->layout.runtime.main_thread);
	return (uint64_t)__builtin_thread_pointer() - main < 2560;
}

TK_SIGSAFE static bool find_own_thread(const struct tk_python_reader *reader,
				       struct tk_python_thread *out)
{
	const struct tk_python *python = reader->python;
	const struct tk_python_layout *layout = &python->layout;
	uint64_t address = python->own_thread();
	if (!address)
		return false;
	bool is_alive = (holds_gil(reader, address) || is_main_thread(reader)) &&
			!finalizing_thread(reader);
	uint8_t room[STATE_BYTES];
	const uint8_t *state = tk_python_view(reader, is_alive, address, room, state_size(layout));
	if (!state || !describe(layout, address, state, out))
		return false;
	// Finalizing waits for attached threads to stop.
	out->is_alive = is_alive || (layout->free_threaded &&
				     tk_python_i32(state, layout->thread.state) == ATTACHED);
	out->is_alive &= !python->unlinks_late;
	return true;
}

TK_SIGSAFE bool tk_python_next_thread(const struct tk_python_reader *reader,
				      struct tk_python_thread_list *list)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	if (list->thread)
		list->thread = tk_python_word(reader, list->thread + layout->thread.next);
	while (!list->thread && list->steps < MAX_THREADS) {
		uint64_t link = list->steps++
					? list->interpreter + layout->interpreter.next
					: reader->python->state + layout->runtime.interpreters;
		if (!(list->interpreter = tk_python_word(reader, link)))
			return false;
		list->thread =
			tk_python_word(reader, list->interpreter + layout->interpreter.threads);
	}
	return ++list->steps < MAX_THREADS;
}

// Thread ids are of the process's namespace, and before 3.11 Python keeps none. But a pthread_t
// lies just above its thread's stack, except for the main thread, whose stack is above them all.
TK_SIGSAFE static uint64_t search_threads(const struct tk_python_reader *reader, uint64_t sp)
{
	const struct tk_python *python = reader->python;
	const struct tk_python_layout *layout = &python->layout;
	uint64_t main = tk_python_word(reader, python->state + layout->runtime.main_thread);
	uint64_t nearest = UINT64_MAX, found = 0, of_main = 0;
	for (struct tk_python_thread_list list = {0}; tk_python_next_thread(reader, &list);) {
		uint8_t state[STATE_BYTES];
		if (!tk_python_read(reader, list.thread, state, state_size(layout)))
			break;
		uint64_t pthread = tk_python_u64(state, layout->thread.pthread);
		struct tk_python_thread thread;
		bool runs = describe(layout, list.thread, state, &thread);
		if (pthread == main && runs && !of_main)
			of_main = list.thread;
		if (pthread > sp && (pthread < nearest || (pthread == nearest && !found))) {
			nearest = pthread;
			found = runs ? list.thread : 0;
		}
	}
	return nearest == UINT64_MAX ? of_main : found;
}

TK_SIGSAFE static bool read_thread(const struct tk_python_reader *reader, uint64_t address,
				   uint64_t *id, struct tk_python_thread *out)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	uint8_t state[STATE_BYTES];
	if (!tk_python_read(reader, address, state, state_size(layout)))
		return false;
	*id = tk_python_u64(state, layout->thread.id);
	return describe(layout, address, state, out);
}

// A thread that runs a subinterpreter has a second state, which only the search finds.
TK_SIGSAFE __attribute__((noinline)) static bool
find_other_thread(const struct tk_python_reader *reader, uint64_t sp, struct tk_python_kept *kept,
		  struct tk_python_thread *out)
{
	uint64_t id;
	if (read_thread(reader, kept->thread, &id, out) && id == kept->thread_id)
		return true;
	kept->thread = search_threads(reader, sp);
	kept->name = kept->walks = 0;
	return read_thread(reader, kept->thread, &kept->thread_id, out);
}

TK_INLINE bool has_subinterpreters(const struct tk_python_reader *reader)
{
	// The list begins with the newest. The main one's address follows its head.
	uint64_t head = reader->python->state + reader->python->layout.runtime.interpreters;
	return tk_python_static_word(reader, head) != tk_python_static_word(reader, head + 8);
}

TK_SIGSAFE bool tk_python_find_thread(const struct tk_python_reader *reader, uint64_t sp,
				      struct tk_python_kept *kept, struct tk_python_thread *out)
{
	bool is_own = reader->memory->is_own;
	if (!(is_own && find_own_thread(reader, out)) &&
	    !((!is_own || has_subinterpreters(reader)) && find_other_thread(reader, sp, kept, out)))
		return false;
	// The states of all other threads are freed once this is set.
	uint64_t finalizing = finalizing_thread(reader);
	return !finalizing || finalizing == out->address;
}

TK_SIGSAFE __attribute__((noinline)) static uint32_t
read_name(const struct tk_python_reader *reader, uint64_t frame)
{
	uint64_t self = tk_python_untag(
		tk_python_word(reader, frame + reader->python->layout.frame.locals));
	struct tk_name_draft draft;
	tk_name_begin(&draft, TK_NAME_SYNTHETIC, 0, 0);
	if (!tk_python_append_string(reader, tk_python_attribute(reader, self, TK_PYTHON_KEY_NAME),
				     &draft, TK_NAME_TEXT))
		return 0;
	uint32_t name = tk_names_add(reader->python->runtime.names, &draft);
	return name == TK_NAME_NO_ROOM ? 0 : name;
}

// A thread that renames itself mostly does so at its start.
TK_SIGSAFE void tk_python_update_thread_name(const struct tk_python_reader *reader, uint64_t frame,
					     struct tk_python_kept *kept)
{
	uint32_t walks = kept->walks++;
	if (walks % WALKS_PER_NAME_READ == 0 || !(walks & (walks - 1)))
		kept->name = read_name(reader, frame) ?: kept->name;
}

TK_SIGSAFE int32_t tk_python_find_gil_holder(struct tk_runtime *runtime)
{
	struct tk_python *python = (struct tk_python *)runtime;
	const struct tk_python_reader reader = {python, runtime->memory};
	const struct tk_python_layout *layout = &python->layout;
	uint64_t holder = tk_python_static_word(&reader, python->gil + layout->gil.holder);
	if (!holder ||
	    (int32_t)tk_python_static_word(&reader, python->gil + layout->gil.locked) != 1)
		return 0;
	if (layout->thread.tid)
		return (int32_t)tk_python_word(&reader, holder + layout->thread.tid);
	uint64_t pthread = tk_python_word(&reader, holder + layout->thread.pthread);
	return (int32_t)tk_python_word(&reader, pthread + TK_PTHREAD_TID_OFFSET);
}
