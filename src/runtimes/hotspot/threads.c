// Keeps a copy of the JVM's list of threads, with the bounds of their stacks.
#include "runtimes/hotspot/threads.h"

enum {
	// This many threads at the end of the list are always read again: a new thread is added
	// there, often at the address of one that has ended.
	NEWEST_THREADS = 8,
};

// The JVM keeps the order of its list, and adds to the end, so the copy is updated in place.
TK_SIGSAFE static void list_threads(struct tk_hotspot *vm)
{
	const struct tk_hotspot_layout *layout = &vm->layout;
	uint64_t list = tk_vm_word(vm, layout->threads_at);
	size_t count = TK_MIN((uint32_t)tk_vm_int(vm, list + layout->list_length),
			      (uint32_t)TK_VM_MAX_THREADS);
	uint64_t items = tk_vm_word(vm, list + layout->list_threads);
	uint64_t newest = tk_vm_word(vm, items + 8 * (count - 1));
	uint64_t system = tk_vm_word(vm, newest + layout->thread_system);
	uint64_t stamp = (uint64_t)tk_vm_int(vm, system + layout->system_thread_id) << 32 | count;
	if (stamp == vm->thread_list_stamp)
		return;
	vm->thread_list_stamp = stamp;

	for (size_t i = 0, old = 0; i < count; i++) {
		uint64_t address = tk_vm_word(vm, items + 8 * i);
		while (old < vm->thread_count && vm->threads[old].address != address)
			old++;
		bool known = old < vm->thread_count && count - i > NEWEST_THREADS;
		vm->threads[i] = known ? vm->threads[old] : (struct tk_java_thread){address};
	}
	vm->thread_count = count;
}

TK_SIGSAFE static uint64_t find_by_stack(struct tk_hotspot *vm, uint64_t sp)
{
	list_threads(vm);
	for (size_t i = vm->thread_count; i--;) {
		struct tk_java_thread *thread = &vm->threads[i];
		if (!thread->stack_size || thread->stack_end - sp <= thread->stack_size) {
			thread->stack_end =
				tk_vm_word(vm, thread->address + vm->layout.thread_stack_base);
			thread->stack_size =
				tk_vm_word(vm, thread->address + vm->layout.thread_stack_size);
		}
		if (thread->stack_end - sp <= thread->stack_size)
			return thread->address;
	}
	return 0;
}

TK_SIGSAFE uint64_t tk_java_thread_of(struct tk_hotspot *vm, const struct tk_runtime_walk *part)
{
	if (vm->is_own)
		return part->kept[0];
	// If the thread has run since the sample, its JavaThread no longer describes that stack.
	return part->thread->has_moved_on ? 0
					  : find_by_stack(vm, part->thread->regs->value[TK_REG_SP]);
}
