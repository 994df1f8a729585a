// Finds the mapping that holds a futex: shared memory, or a binary's data and its symbol there.
#include "record/sources/waits/futexes.h"

#include <inttypes.h>
#include <linux/futex.h>

#include "process/memory.h"
#include "record/model/tasks.h"
#include "record/sources/waits/state.h"

// The maps are read again no sooner than this, nor than a hundred times what reading them took.
#define MAPS_PERIOD_NS (10 * TK_MS)

// glibc's layouts, on 64-bit processors.
enum {
	CONDVAR_BYTES = 48,
	CONDVAR_FIRST_FUTEX = 32,
	RWLOCK_BYTES = 56,
	RWLOCK_LAST_FUTEX = 12,
	MOST_BINARIES = 256,
};

struct mutex {
	uint32_t lock;
	uint32_t depth;
	int32_t owner;
	uint32_t users;
	uint32_t kind;
};

static struct tk_futex_memory *memory_of(struct tk_recorded_process *process)
{
	if (!process->futexes)
		process->futexes = TK_NEW(struct tk_futex_memory, 1);
	return process->futexes;
}

void tk_futexes_forget(struct tk_recorded_process *process)
{
	if (!process->futexes)
		return;
	tk_mappings_release(&process->futexes->mappings);
	free(process->futexes->names.items);
	free(TK_TAKE(process->futexes));
}

void tk_futexes_name(struct tk_recorded_process *process, uint64_t address, uint64_t size,
		     enum tk_wait_kind kind, const char *name)
{
	struct tk_futex_memory *memory = memory_of(process);
	for (size_t i = 0; i < memory->names.count; i++)
		if (memory->names.items[i].address == address)
			return;
	TK_PUSH(memory->names, {address, size, kind, name});
}

static const struct tk_mapping *search(const tk_mapping_list *mappings, uint64_t address)
{
	const struct tk_mapping *mapping = tk_mappings_from(mappings, address);
	return mapping && mapping->start <= address ? mapping : NULL;
}

static const struct tk_mapping *find_in(struct tk_recording *recording,
					struct tk_recorded_process *process, pid_t task,
					uint64_t address)
{
	struct tk_futex_memory *memory = memory_of(process);
	const struct tk_mapping *mapping = search(&memory->mappings, address);
	if (mapping || recording->now_ns < memory->next_read_ns)
		return mapping;
	int64_t began_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	tk_mapping_list fresh = tk_read_data_mappings(task);
	if (!fresh.count && task != process->pid)
		fresh = tk_read_data_mappings(process->pid);
	if (fresh.count) {
		tk_mappings_release(&memory->mappings);
		memory->mappings = fresh;
	}
	int64_t cost_ns = tk_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	memory->next_read_ns = recording->now_ns + TK_MAX(100 * cost_ns, MAPS_PERIOD_NS);
	return search(&memory->mappings, address);
}

// A child of fork may have gone before its maps are read. Its parent has the same ones.
static const struct tk_mapping *find_mapping(struct tk_recording *recording,
					     const struct tk_recorded_thread *thread,
					     uint64_t address)
{
	struct tk_recorded_process *process = thread->process;
	const struct tk_mapping *mapping = find_in(recording, process, thread->tid, address);
	if (mapping || process->futexes->mappings.count)
		return mapping;
	struct tk_recorded_process *parent = tk_process_parent(recording, process);
	bool is_copy = parent && tk_processes_share_command(recording, parent, process);
	return is_copy ? find_in(recording, parent, parent->pid, address) : NULL;
}

static uint64_t key_in(const struct tk_recorded_process *process, const struct tk_mapping *shared,
		       uint64_t address)
{
	if (!shared)
		return tk_wake_key(TK_KEY_MEMORY, 0, (uint64_t)process->pid) + address;
	return tk_wake_key(TK_KEY_MEMORY, shared->device + 1, shared->inode) + shared->offset +
	       (address - shared->start);
}

uint64_t tk_futex_key(struct tk_recording *recording, const struct tk_recorded_thread *thread,
		      uint64_t address, bool may_be_shared)
{
	const struct tk_mapping *mapping =
		may_be_shared ? find_mapping(recording, thread, address) : NULL;
	return key_in(thread->process, mapping && mapping->is_shared ? mapping : NULL, address);
}

static const struct tk_data_symbols *symbols_of(struct tk_wait_sources *sources, pid_t task,
						const struct tk_mapping *mapping)
{
	if (sources->symbols.count == MOST_BINARIES) {
		while (sources->symbols.count)
			tk_data_symbols_destroy(sources->symbols.items[--sources->symbols.count]);
		tk_map_release(&sources->symbols_at);
	}
	uint32_t *at =
		tk_map_slot(&sources->symbols_at, tk_hash_add(mapping->device, mapping->inode));
	if (*at == TK_NONE) {
		TK_AUTO(binary_file)
		struct tk_binary_file *file = tk_open_mapped_file(task, mapping);
		*at = (uint32_t)sources->symbols.count;
		TK_PUSH(sources->symbols, tk_data_symbols_read(file ? file->fd : -1));
	}
	return sources->symbols.items[*at];
}

// A condition variable or read-write lock has several futexes, and is still one object.
static bool is_one_object(const struct tk_data_symbol *symbol, uint64_t offset)
{
	return symbol->size == CONDVAR_BYTES
		       ? offset >= CONDVAR_FIRST_FUTEX
		       : symbol->size == RWLOCK_BYTES && offset <= RWLOCK_LAST_FUTEX;
}

static void name_by_symbol(struct tk_recording *recording, const struct tk_recorded_thread *thread,
			   const struct tk_mapping *mapping, struct tk_wait_object *object)
{
	uint64_t offset = object->address - mapping->header;
	const struct tk_data_symbol *symbol =
		tk_data_symbols_find(symbols_of(recording->waits, thread->tid, mapping), offset);
	if (!symbol)
		return;
	offset -= symbol->offset;
	if (!offset || (object->kind == TK_WAIT_FUTEX && is_one_object(symbol, offset))) {
		object->address -= offset;
		object->name = tk_intern(recording->profile, symbol->name);
		return;
	}
	TK_AUTO(free) char *name = tk_format("%s+0x%" PRIx64, symbol->name, offset);
	object->name = tk_intern(recording->profile, name);
}

static bool name_by_runtime(struct tk_recording *recording, struct tk_recorded_process *process,
			    const struct tk_waited *on, const char *name,
			    struct tk_wait_object *object)
{
	if (on->named_as) {
		object->kind = on->named_as == TK_WAITED_MONITOR     ? TK_WAIT_MONITOR
			       : on->named_as == TK_WAITED_JAVA_LOCK ? TK_WAIT_JAVA_LOCK
								     : TK_WAIT_MUTEX;
		object->address = on->identity;
		object->name = tk_intern(recording->profile, name);
		return true;
	}
	const struct tk_futex_memory *memory = memory_of(process);
	for (size_t i = 0; i < memory->names.count; i++) {
		const struct tk_named_range *range = &memory->names.items[i];
		if (on->id - range->address >= range->size)
			continue;
		object->kind = (uint8_t)range->kind;
		object->address = range->address;
		object->name = tk_intern(recording->profile, range->name);
		return true;
	}
	return false;
}

struct tk_wait_target tk_futex_target(struct tk_recording *recording,
				      const struct tk_recorded_thread *thread,
				      const struct tk_waited *on, const char *name)
{
	struct tk_wait_object object = {
		.kind = on->type == TK_WAITED_CONDVAR     ? TK_WAIT_CONDVAR
			: on->type == TK_WAITED_SEMAPHORE ? TK_WAIT_SEMAPHORE
							  : TK_WAIT_FUTEX,
		.process = thread->process->row,
		.address = on->id,
	};
	const struct tk_mapping *mapping =
		name_by_runtime(recording, thread->process, on, name, &object)
			? NULL
			: find_mapping(recording, thread, on->id);
	bool is_shared = mapping && mapping->is_shared &&
			 (on->type != TK_WAITED_FUTEX || on->flags & TK_WAITED_SHARED);
	if (mapping && mapping->header)
		name_by_symbol(recording, thread, mapping, &object);
	uint64_t key = key_in(thread->process, is_shared ? mapping : NULL, on->id);
	// Each process may have shared memory at another address. The first to wait gives its own.
	uint32_t *first = is_shared ? tk_map_slot(&recording->waits->shared, key) : NULL;
	if (first && *first != TK_NONE)
		tk_wait_object_take_place(recording->profile, *first, &object);

	bool is_condvar = on->type == TK_WAITED_CONDVAR;
	struct tk_wait_target target = tk_target_for(recording, object, TK_NONE, TK_BY_FUTEX,
						     key + (is_condvar ? CONDVAR_FIRST_FUTEX : 0));
	if (first)
		*first = target.object;
	target.more_words = is_condvar ? (CONDVAR_BYTES - CONDVAR_FIRST_FUTEX) / 4 - 1 : 0;
	return target;
}

uint32_t tk_futex_holder(const struct tk_recorded_thread *waiter, uint64_t address)
{
	enum {
		CONTENDED = 2,
		KIND_BITS = 0x3ff,
	};
	struct mutex mutex;
	if (tk_remote_read(waiter->tid, address, &mutex, sizeof mutex) != sizeof mutex)
		return TK_NONE;
	// A robust or priority-inheriting mutex has its holder's id in the futex itself.
	bool is_held =
		mutex.lock == CONTENDED || (mutex.lock & FUTEX_WAITERS &&
					    (int32_t)(mutex.lock & FUTEX_TID_MASK) == mutex.owner);
	const struct tk_recorded_thread *holder =
		is_held && mutex.owner > 0 && mutex.users && !(mutex.kind & ~(uint32_t)KIND_BITS)
			? tk_thread_find_own(waiter->process, mutex.owner)
			: NULL;
	return holder ? holder->row : TK_NONE;
}
