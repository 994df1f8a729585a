// Finds and opens this process's runtimes, and shares their table of names with the recorder.
#include "agent/stacks/runtimes.h"

#include <string.h>
#include <sys/uio.h>

#include "agent/session/pool.h"
#include "agent/system/arguments.h"
#include "runtimes/kinds.h"

enum {
	NAME_SLOTS = TK_NAMES_BYTES / sizeof(struct tk_slot) + 1,
	// A runtime's memory is never freed, since another thread may be using it.
	MAX_RELOADS = 16,
};

struct instance {
	struct tk_module *module;
	_Atomic uint32_t session; // The last in which it was made ready, or given up on.
	enum tk_runtime_state state;
	struct tk_runtime *runtime;
};

_Atomic bool tk_has_runtimes;

static struct instance instances[TK_MAX_RUNTIMES][MAX_RELOADS];
static _Atomic uint32_t instance_counts[TK_MAX_RUNTIMES];
static struct tk_names *names;
static uint32_t names_slot;    // Plus 1.
static uint32_t names_session; // The one whose memory the table is in.
// The session in which some thread is changing the above, or 0. No handler waits for it. In a child
// of fork, the parent's number counts as 0.
static _Atomic uint32_t busy_session;

static bool try_lock(void)
{
	return atomic_exchange(&busy_session, tk_session.number) != tk_session.number;
}

static bool read_own(struct tk_process_memory *memory, uint64_t address, void *out, size_t size)
{
	struct iovec here = {out, size}, there = {(void *)address, size};
	long got = tk_syscall(SYS_process_vm_readv, tk_session.pid, &here, 1, &there, 1, 0);
	if (got == -ESRCH) // The main thread has exited.
		got = tk_syscall(SYS_process_vm_readv, tk_syscall(SYS_gettid), &here, 1, &there, 1,
				 0);
	if (got == (long)size)
		return true;
	if ((got == -EPERM || got == -ENOSYS) &&
	    tk_range_is_readable((const void *)address, size, &(uintptr_t){0}))
		return memcpy(out, (const void *)address, size);
	memset(out, 0, size);
	return false;
}

TK_SIGSAFE static void forget_nothing(struct tk_process_memory *memory)
{
}

static struct tk_process_memory own_memory = {read_own, forget_nothing, .is_own = true};

// Puts the table in this session's shared memory. The names of an earlier session are copied over,
// since the runtimes' caches hold their numbers.
static bool share_names(void)
{
	if (names_session == tk_session.number)
		return true;
	uint32_t first;
	if (!names_slot && tk_pool_reserve_slots(NAME_SLOTS, &first))
		names_slot = first + 1;
	if (!names_slot || names_slot + NAME_SLOTS > tk_session.slot_count ||
	    (!names && !(names = tk_memory_map(sizeof *names))))
		return false;
	uint64_t *table = tk_pool_map_slots(names_slot - 1, TK_NAMES_BYTES, NULL);
	bool mapped = table;
	if (mapped && names->table) {
		size_t used = (TK_FIXED_NAMES + (size_t)names->used) * TK_NAME_ALIGNMENT;
		memcpy(table, names->table, TK_MIN(used, (size_t)TK_NAMES_BYTES));
		mapped = tk_memory_map_more(table, 0, TK_NAMES_BYTES, names->table);
		tk_memory_unmap(table, TK_NAMES_BYTES);
	} else if (mapped) {
		names->table = table;
	}
	if (mapped) {
		tk_session.shared->runtimes.names_slot = names_slot;
		names_session = tk_session.number;
	}
	return mapped;
}

static bool describe(const struct tk_module *module, struct tk_runtime_binary *out)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->first_page;
	if (module->kind == TK_MODULE_VDSO || !tk_is_readable(header, sizeof *header) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > TK_PAGE_BYTES)
		return false;
	tk_runtime_binary_describe(out, (const void *)((const char *)header + header->e_phoff),
				   header->e_phnum, module->bias);
	out->key_offset = module->unwind.key_offset;
	tk_module_file_name(module, out->file_name, sizeof out->file_name);
	return !out->dynamic || tk_is_readable((const void *)out->dynamic, sizeof(Elf64_Dyn));
}

TK_INLINE struct instance *instance_of(unsigned index)
{
	uint32_t count = instance_counts[index];
	return count ? &instances[index][count - 1] : NULL;
}

// The first binary that holds a runtime of this kind keeps its place until it is unloaded.
static struct instance *add_instance(unsigned index, struct tk_module *module)
{
	struct instance *last = instance_of(index);
	if ((last && last->module->is_loaded) || instance_counts[index] == MAX_RELOADS)
		return last;
	instances[index][instance_counts[index]].module = module;
	instance_counts[index]++;
	tk_has_runtimes = true;
	return instance_of(index);
}

static void open_instance(unsigned index, struct instance *instance)
{
	const struct tk_runtime_kind *kind = tk_runtime_kinds[index];
	bool has_room = share_names();
	if (has_room && !instance->runtime && (instance->runtime = tk_memory_map(kind->size))) {
		*instance->runtime = (struct tk_runtime){kind, &own_memory, names};
		describe(instance->module, &instance->runtime->binary);
	}
	struct tk_shared_runtime *shared = &tk_session.shared->runtimes.each[index];
	if (has_room && instance->runtime) {
		if (instance->state == TK_RUNTIME_LATER)
			instance->state = kind->open(instance->runtime);
		if (instance->state == TK_RUNTIME_LATER)
			return;
		memcpy(shared->version, instance->runtime->version, sizeof shared->version);
		shared->lock_address = instance->runtime->lock.address;
		shared->lock_size = instance->runtime->lock.size;
		if (instance->state == TK_RUNTIME_UNSUPPORTED)
			memcpy(shared->problem, instance->runtime->problem, sizeof shared->problem);
	} else if (!tk_session.shared->withdrawn) { // Then the recorder reads the runtime.
		tk_runtime_append(shared->problem, sizeof shared->problem,
				  "a resource limit leaves no room for their names");
	}
	shared->is_set = true;
	instance->session = tk_session.number;
}

TK_INLINE bool is_ready(const struct instance *instance)
{
	return instance->session == tk_session.number && names_session == tk_session.number &&
	       instance->state == TK_RUNTIME_READY;
}

bool tk_runtimes_search(struct tk_module *module)
{
	if (!tk_recording() || !try_lock())
		return false;
	module->was_searched = true;
	struct tk_runtime_binary binary;
	unsigned kinds = describe(module, &binary)
				 ? tk_runtimes_in_binary(&own_memory, &binary,
							 tk_session.settings.leaves_runtimes)
				 : 0;
	bool found = false;
	for (unsigned i = 0; kinds >> i; i++)
		if (kinds >> i & 1 && !tk_runtime_kinds[i]->is_opened_by_hook)
			found |= add_instance(i, module)->module == module;
	busy_session = 0;
	return found;
}

struct tk_runtime *tk_runtimes_open(const struct tk_runtime_kind *kind, const void *address)
{
	struct tk_module *module = tk_module_find((uintptr_t)address);
	if (!module)
		return NULL;
	while (!try_lock())
		tk_syscall(SYS_sched_yield);
	unsigned index = tk_runtime_index(kind);
	struct instance *instance = add_instance(index, module);
	open_instance(index, instance);
	busy_session = 0;
	return is_ready(instance) ? instance->runtime : NULL;
}

// What happens only until a runtime is ready, and once in each later session, may make system
// calls.
__attribute__((noinline)) static void tk_runtimes_prepare(unsigned index, struct instance *instance)
{
	if (!tk_recording() || !try_lock())
		return;
	if (instance->session != tk_session.number)
		open_instance(index, instance);
	busy_session = 0;
}

TK_SIGSAFE void tk_runtimes_hold(struct tk_held_runtimes *held)
{
	*held = (struct tk_held_runtimes){0};
	for (unsigned i = 0; tk_runtime_kinds[i]; i++) {
		struct instance *instance = instance_of(i);
		if (!instance)
			continue;
		// A hook keeps its binary loaded, and the program itself is never unloaded.
		bool by_hook = tk_runtime_kinds[i]->is_opened_by_hook;
		if (!by_hook && instance->module->kind != TK_MODULE_PROGRAM) {
			held->modules[i] = instance->module;
			instance->module->readers++;
		}
		if (!instance->module->is_loaded)
			continue;
		if (TK_UNLIKELY(instance->session != tk_session.number) && !by_hook)
			tk_runtimes_prepare(i, instance);
		held->each[i] = is_ready(instance) ? instance->runtime : NULL;
	}
}

TK_SIGSAFE void tk_runtimes_release(const struct tk_held_runtimes *held)
{
	for (unsigned i = 0; i < TK_MAX_RUNTIMES; i++)
		if (held->modules[i])
			held->modules[i]->readers--;
}

// The caller is within the runtime that has the lock, so that cannot be unloaded meanwhile.
int32_t tk_runtimes_lock_holder(const void *address)
{
	for (unsigned i = 0; tk_has_runtimes && tk_runtime_kinds[i]; i++) {
		struct instance *instance = instance_of(i);
		struct tk_runtime *runtime =
			instance && instance->module->is_loaded && is_ready(instance)
				? instance->runtime
				: NULL;
		if (runtime && (uintptr_t)address - runtime->lock.address < runtime->lock.size)
			return runtime->kind->find_lock_holder(runtime);
	}
	return 0;
}

TK_SIGSAFE const uint64_t *tk_runtimes_name_table(void)
{
	return names ? names->table : NULL;
}
