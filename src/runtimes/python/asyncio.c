// Follows what asyncio keeps for its own purposes. A task that awaits a future puts a callback on
// it, so the way from a task to the one that awaits it leads through callbacks.
#include "runtimes/python/asyncio.h"

#include <string.h>

#include "runtimes/python/code.h"
#include "runtimes/python/objects.h"

enum {
	// Fields of a future, and so of a task, in words after its header.
	FIRST_CALLBACK = 1,
	MORE_CALLBACKS = 3,
	MAX_CALLBACKS = 4,
	MAX_CAPTURED = 8,
	MAX_FUTURES_BETWEEN = 4,
	MAX_AWAIT_DEPTH = 256,
	MAX_TASKS = 1 << 22,
	AWAITING = -1, // A generator's state.
};

#define DEFAULT_NAME "Task-N"

// Three neighbouring fields of a task.
struct task {
	uint64_t awaited;
	uint64_t coroutine;
	uint64_t name;
};

struct codes {
	uint64_t *items;
	uint32_t count;
	uint32_t room;
};

TK_INLINE struct task read_task(const struct tk_python_reader *reader, uint64_t address)
{
	struct task task;
	tk_python_read(reader, address ? address + reader->python->layout.task.coroutine - 8 : 0,
		       &task, sizeof task);
	return task;
}

// The dictionary of the module asyncio.tasks. Only the modules that are new are looked at.
TK_SIGSAFE static uint64_t find_tasks_module(const struct tk_python_reader *reader)
{
	struct tk_python *python = reader->python;
	const struct tk_python_layout *layout = &python->layout;
	if (python->tasks_module)
		return python->tasks_module;
	uint64_t main = tk_python_word(reader, python->state + layout->runtime.interpreters + 8);
	struct tk_python_entries entries;
	if (!main ||
	    !tk_python_dict_entries(
		    reader, tk_python_word(reader, main + layout->interpreter.modules), &entries))
		return 0;
	uint64_t start = python->searched_modules == entries.keys ? python->searched_count : 0;
	uint64_t module =
		tk_python_entries_find(reader, &entries, start, TK_PYTHON_KEY_TASKS_MODULE);
	if (module) {
		uint64_t dict = tk_python_field(reader, module, 0);
		python->tasks_module = dict;
		return dict;
	}
	python->searched_modules = entries.keys;
	// The newest entry may have no value yet.
	python->searched_count = entries.count - (entries.count > 0);
	return 0;
}

TK_SIGSAFE static uint64_t find_running_task(const struct tk_python_reader *reader,
					     const struct tk_python_thread *thread,
					     uint64_t coroutine, struct task *out)
{
	struct tk_python *python = reader->python;
	if (python->layout.thread.task) {
		uint64_t task =
			tk_python_word(reader, thread->address + python->layout.thread.task);
		*out = read_task(reader, task);
		return out->coroutine == coroutine ? task : 0;
	}
	// It maps each event loop to the task that it is running.
	uint64_t running = python->current_tasks;
	if (!running)
		running = tk_python_dict_find(reader, find_tasks_module(reader),
					      TK_PYTHON_KEY_CURRENT_TASKS);
	struct tk_python_entries entries;
	if (!tk_python_dict_entries(reader, running, &entries))
		return 0;
	for (uint64_t i = entries.count; i--;) {
		uint64_t task = tk_python_entry_value(reader, &entries, i);
		*out = read_task(reader, task);
		if (out->coroutine == coroutine) {
			python->current_tasks = running;
			return task;
		}
	}
	return 0;
}

TK_INLINE bool is_default_name(const char *text, size_t size)
{
	size_t digits = 5;
	while (digits < size && text[digits] >= '0' && text[digits] <= '9')
		digits++;
	return size > 5 && digits == size && !memcmp(text, "Task-", 5);
}

// asyncio numbers the tasks that have no name. Kept apart, each would have a tree of its own.
TK_SIGSAFE __attribute__((noinline)) static uint64_t
name_code(const struct tk_python_reader *reader, uint64_t string)
{
	struct tk_name_draft draft;
	tk_name_begin(&draft, TK_NAME_LABEL, 0, 0);
	if (!tk_python_append_string(reader, string, &draft, TK_NAME_TEXT) ||
	    !draft.name.name_size ||
	    is_default_name((const char *)draft.words + sizeof draft.name, draft.name.name_size)) {
		tk_name_begin(&draft, TK_NAME_LABEL, 0, 0);
		tk_name_append_string(&draft, TK_NAME_TEXT, DEFAULT_NAME);
	}
	return tk_managed_key(tk_names_add(reader->python->runtime.names, &draft), 0, 0);
}

// A coroutine or generator that is not running.
struct suspended {
	struct tk_python_site site;
	uint64_t awaited; // The top of its stack of values.
};

TK_INLINE bool read_old_generator(const struct tk_python_reader *reader, uint64_t generator,
				  struct suspended *out)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	uint8_t frame[112];
	if (!tk_python_read(reader, tk_python_word(reader, generator + layout->generator.frame),
			    frame, sizeof frame))
		return false;
	out->site = tk_python_site_of(layout, frame);
	uint64_t top = tk_python_u64(frame, layout->frame.stack_top);
	if (layout->minor == 10) {
		int32_t depth = tk_python_i32(frame, layout->frame.stack_top);
		top = depth > 0 ? tk_python_u64(frame, layout->frame.stack) + 8 * (uint64_t)depth
				: 0;
	}
	// Only a frame that is running has a caller.
	out->awaited = top && out->site.instruction >= 0 ? tk_python_word(reader, top - 8) : 0;
	return !tk_python_u64(frame, layout->frame.previous);
}

// False if it is running or done.
TK_SIGSAFE static bool read_generator(const struct tk_python_reader *reader, uint64_t generator,
				      struct suspended *out)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	if (layout->minor <= 10)
		return read_old_generator(reader, generator, out);
	uint8_t bytes[176];
	if (!tk_python_read(reader, generator, bytes, layout->generator.frame + 80U))
		return false;
	const uint8_t *frame = bytes + layout->generator.frame;
	out->site = tk_python_site_of(layout, frame);
	uint64_t top =
		layout->minor >= 14
			? tk_python_u64(frame, layout->frame.stack_top)
			: generator + layout->generator.frame + layout->frame.locals +
				  8 * (uint64_t)tk_python_i32(frame, layout->frame.stack_top);
	int8_t state = (int8_t)bytes[layout->generator.state];
	out->awaited = state == AWAITING ? tk_python_untag(tk_python_word(reader, top - 8)) : 0;
	return state < 0;
}

// Adds the coroutines that await one another from `object` inwards. With too little room, it adds
// none and gives false.
TK_SIGSAFE static bool add_coroutines(const struct tk_python_reader *reader, uint64_t object,
				      struct codes *codes)
{
	uint32_t end = codes->count;
	bool after_generator = false;
	for (unsigned depth = 0; depth < MAX_AWAIT_DEPTH; depth++) {
		enum tk_python_type type = tk_python_type_of(reader, object);
		if (type == TK_PYTHON_AWAITABLE) {
			object = tk_python_field(reader, object, 0);
			after_generator = false;
			continue;
		}
		// A generator may be at a plain yield, with any value on top of its stack.
		if (type < TK_PYTHON_GENERATOR || type > TK_PYTHON_ASYNC_GENERATOR ||
		    after_generator)
			break;
		struct suspended suspended;
		if (!read_generator(reader, object, &suspended) || end == codes->room)
			return false;
		uint64_t place = tk_python_place(reader, &suspended.site, false);
		if (!place)
			return false;
		codes->items[end++] = place & ~(uint64_t)TK_PYTHON_PLACE_FLAGS;
		object = suspended.awaited;
		after_generator = type == TK_PYTHON_GENERATOR;
	}
	for (uint32_t low = codes->count, high = end; low + 1 < high; low++) {
		uint64_t code = codes->items[low];
		codes->items[low] = codes->items[--high];
		codes->items[high] = code;
	}
	codes->count = end;
	return true;
}

// The future among a tuple's items, or in its cells, on which something has put a callback. So
// gather(), wait() and shield() keep the future that their caller awaits.
TK_SIGSAFE static uint64_t find_captured_future(const struct tk_python_reader *reader,
						uint64_t tuple, bool has_cells, uint64_t other_than)
{
	uint64_t count = TK_MIN(tk_python_field(reader, tuple, 0), (uint64_t)MAX_CAPTURED);
	for (uint64_t i = count; i--;) {
		uint64_t item = tk_python_tuple_item(reader, tuple, i);
		item = has_cells ? tk_python_field(reader, item, 0) : item;
		if (item != other_than && tk_python_type_of(reader, item) == TK_PYTHON_FUTURE)
			return item;
	}
	return 0;
}

// The task that a callback of `future` wakes, or the future that it completes.
TK_SIGSAFE static uint64_t follow_callback(const struct tk_python_reader *reader, uint64_t future,
					   uint64_t callback)
{
	switch (tk_python_type_of(reader, callback)) {
	case TK_PYTHON_TASK_WAKEUP:
		return tk_python_field(reader, callback, 0);
	case TK_PYTHON_BUILTIN: {
		uint64_t self = tk_python_field(reader, callback, 1);
		return read_task(reader, self).awaited == future ? self : 0;
	}
	case TK_PYTHON_METHOD: // Of a TaskGroup.
		return tk_python_attribute(reader, tk_python_field(reader, callback, 1),
					   TK_PYTHON_KEY_PARENT_TASK);
	case TK_PYTHON_FUNCTION: {
		uint64_t closure = reader->python->layout.minor <= 9 ? 4 : 7;
		return find_captured_future(reader, tk_python_field(reader, callback, closure),
					    true, future);
	}
	case TK_PYTHON_PARTIAL:
		return find_captured_future(reader, tk_python_field(reader, callback, 1), false,
					    future);
	default:
		return 0;
	}
}

TK_SIGSAFE static uint64_t follow_callbacks(const struct tk_python_reader *reader, uint64_t future)
{
	uint64_t fields[MORE_CALLBACKS + 1];
	tk_python_read(reader, future + reader->python->layout.object.size, fields, sizeof fields);
	uint64_t found = follow_callback(reader, future, fields[FIRST_CALLBACK]);
	if (found || !fields[MORE_CALLBACKS])
		return found;
	// It is a list of pairs, of a callback and its context.
	uint64_t count = tk_python_field(reader, fields[MORE_CALLBACKS], 0);
	uint64_t pairs = tk_python_field(reader, fields[MORE_CALLBACKS], 1);
	for (uint64_t i = 0; !found && i < count && i < MAX_CALLBACKS; i++)
		found = follow_callback(
			reader, future,
			tk_python_tuple_item(reader, tk_python_word(reader, pairs + 8 * i), 0));
	return found;
}

// If several tasks await it, this is the first that began to.
TK_SIGSAFE static uint64_t find_awaiting_task(const struct tk_python_reader *reader, uint64_t task)
{
	uint64_t future = task;
	for (unsigned i = 0; i <= MAX_FUTURES_BETWEEN; i++) {
		future = follow_callbacks(reader, future);
		enum tk_python_type type = tk_python_type_of(reader, future);
		if (type != TK_PYTHON_FUTURE)
			return type == TK_PYTHON_TASK ? future : 0;
	}
	return 0;
}

// Adds the task's name, and the tasks that await it. One place is kept for each name.
TK_SIGSAFE static uint32_t add_name_and_awaiters(const struct tk_python_reader *reader,
						 uint64_t address, struct task task,
						 struct codes *codes)
{
	for (uint64_t first = address;;) {
		codes->items[codes->count++] = name_code(reader, task.name);
		address = find_awaiting_task(reader, address);
		task = read_task(reader, address);
		if (!address || address == first || codes->count > codes->room ||
		    !add_coroutines(reader, task.coroutine, codes))
			return codes->count;
	}
}

TK_SIGSAFE uint32_t tk_python_running_task(const struct tk_python_reader *reader,
					   const struct tk_python_thread *thread,
					   uint64_t coroutine, uint64_t *codes, uint32_t room)
{
	struct task task;
	uint64_t address = coroutine ? find_running_task(reader, thread, coroutine, &task) : 0;
	return address ? add_name_and_awaiters(reader, address, task,
					       &(struct codes){codes, .room = room - 1})
		       : 0;
}

TK_SIGSAFE uint32_t tk_python_suspended_task(const struct tk_python_reader *reader,
					     uint64_t address, uint64_t *codes, uint32_t room)
{
	struct task task = read_task(reader, address);
	struct codes list = {codes, .room = room - 1};
	if (tk_python_type_of(reader, address) != TK_PYTHON_TASK ||
	    !add_coroutines(reader, task.coroutine, &list) || !list.count)
		return 0;
	return add_name_and_awaiters(reader, address, task, &list);
}

// A WeakSet keeps weak references in a set, whose slots are pairs of a key and its hash.
TK_SIGSAFE static void list_weak_set(const struct tk_python_reader *reader, uint64_t weak_set,
				     bool (*visit)(void *context, uint64_t task), void *context)
{
	uint64_t set = tk_python_attribute(reader, weak_set, TK_PYTHON_KEY_DATA);
	uint64_t mask = tk_python_field(reader, set, 2), table = tk_python_field(reader, set, 3);
	for (uint64_t i = 0; table && mask < MAX_TASKS && i <= mask; i++) {
		uint64_t slot[2];
		if (!tk_python_read(reader, table + sizeof slot * i, slot, sizeof slot))
			return;
		if (slot[0] && slot[1] != UINT64_MAX &&
		    !visit(context, tk_python_field(reader, slot[0], 0)))
			return;
	}
}

TK_SIGSAFE void tk_python_list_tasks(const struct tk_python_reader *reader,
				     bool (*visit)(void *context, uint64_t task), void *context)
{
	const struct tk_python_layout *layout = &reader->python->layout;
	uint64_t module = find_tasks_module(reader);
	if (module && !layout->thread.tasks) {
		enum tk_python_key key = layout->minor >= 12 ? TK_PYTHON_KEY_SCHEDULED_TASKS
							     : TK_PYTHON_KEY_ALL_TASKS;
		list_weak_set(reader, tk_python_dict_find(reader, module, key), visit, context);
		return;
	}
	// From 3.14, each thread has a circular list of its tasks.
	uint64_t steps = 0;
	for (struct tk_python_thread_list list = {0};
	     module && tk_python_next_thread(reader, &list);) {
		uint64_t head = list.thread + layout->thread.tasks, node = head;
		while ((node = tk_python_word(reader, node)) && node != head)
			if (++steps > MAX_TASKS || !visit(context, node - layout->task.node))
				return;
	}
}
