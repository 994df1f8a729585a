// Keeps the table of loaded binaries, which handlers read without a lock, and copies its rows to
// the recorder.
#include "agent/session/modules.h"

#include <string.h>

#include "agent/session/session.h"
#include "agent/system/clock.h"
#include "agent/system/memory.h"

enum {
	MODULES_IN_BLOCK = 128,
	MAX_PATH_BYTES = 4096,
	MAX_YIELDS = 100000,
	PATH_BYTES = TK_PATH_POOL_BYTES / 2,
};

// The numbers of modules, by address. A writer fills in one while handlers read the other.
struct index {
	uint32_t count;
	uint16_t numbers[TK_MAX_MODULES];
};

static struct tk_module *blocks[TK_MAX_MODULES / MODULES_IN_BLOCK];
static _Atomic uint32_t module_count;
static struct index indexes[2];
static const struct index *_Atomic current = &indexes[0];
static char paths[PATH_BYTES];
static uint32_t paths_used;
static _Atomic bool locked;
static uint64_t own_base;

_Atomic uint32_t tk_unloads_under_way;
_Atomic uint32_t tk_modules_unloaded;

TK_INLINE struct tk_module *numbered(uint32_t number)
{
	return &blocks[number / MODULES_IN_BLOCK][number % MODULES_IN_BLOCK];
}

// The place in the index of the first module whose code ends above `address`, or its count.
TK_INLINE uint32_t first_ending_above(const struct index *index, uintptr_t address)
{
	uint32_t low = 0;
	for (uint32_t high = index->count; low < high;) {
		uint32_t middle = (low + high) / 2;
		if (numbered(index->numbers[middle])->unwind.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

TK_INLINE struct tk_module *find(uintptr_t address)
{
	const struct index *index = current;
	uint32_t at = first_ending_above(index, address);
	struct tk_module *module = at < index->count ? numbered(index->numbers[at]) : NULL;
	return module && address >= module->unwind.start && address < module->unwind.end &&
			       module->is_loaded
		       ? module
		       : NULL;
}

static void read_build_id(struct tk_module *module, struct tk_window notes, size_t alignment)
{
	struct tk_cursor in = tk_window_cursor(&notes, notes.start);
	while (!in.failed) {
		uint32_t name_size = tk_cursor_u32(&in), size = tk_cursor_u32(&in);
		uint32_t type = tk_cursor_u32(&in);
		struct tk_cursor name = tk_cursor_take(&in, name_size);
		tk_cursor_bytes(&in, -(size_t)(in.at - notes.bytes) % alignment);
		struct tk_cursor id = tk_cursor_take(&in, size);
		if (!in.failed && type == NT_GNU_BUILD_ID && size <= TK_MAX_BUILD_ID_BYTES &&
		    name_size == sizeof "GNU" && !memcmp(name.at, "GNU", name_size)) {
			memcpy(module->build_id, id.at, size);
			module->build_id_size = size;
		}
		tk_cursor_bytes(&in, -(size_t)(in.at - notes.bytes) % alignment);
	}
}

static void keep_path(struct tk_module *module, const char *path)
{
	size_t size = strnlen(path, MAX_PATH_BYTES);
	// Paths are shared, so that loading one library again and again does not fill their pool.
	const char *known = memmem(paths, paths_used, path, size);
	if (!known && size > PATH_BYTES - paths_used)
		return;
	if (!known) {
		known = memcpy(paths + paths_used, path, size);
		paths_used += (uint32_t)size;
	}
	module->path_offset = (uint32_t)(known - paths);
	module->path_size = (uint32_t)size;
}

static void narrow_to_code(struct tk_module *module, const struct tk_elf_view *view)
{
	struct tk_unwind_module *unwind = &module->unwind;
	module->first_page = unwind->start & -(uintptr_t)TK_PAGE_BYTES;
	module->end = unwind->end;
	unwind->start = module->end;
	unwind->end = module->first_page;
	for (const Elf64_Phdr *segment = view->segments;
	     segment < view->segments + view->segment_count; segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		unwind->start = TK_MIN(unwind->start, module->bias + segment->p_vaddr);
		unwind->end =
			TK_MAX(unwind->end, module->bias + segment->p_vaddr + segment->p_memsz);
	}
	unwind->start = TK_MIN(unwind->start, unwind->end);
}

static struct tk_module *make(const struct tk_elf_view *view, uintptr_t bias)
{
	uint32_t number = module_count;
	if (number == TK_MAX_MODULES)
		return NULL;
	struct tk_module **block = &blocks[number / MODULES_IN_BLOCK];
	if (!*block && !(*block = tk_memory_map(MODULES_IN_BLOCK * sizeof **block)))
		return NULL;
	struct tk_module *module = numbered(number);
	*module = (struct tk_module){.number = number, .bias = bias, .seen_ns = tk_now_ns()};
	tk_unwind_module_describe(&module->unwind, view->segments, view->segment_count, bias);
	narrow_to_code(module, view);
	// gVisor's vDSO is linked at the top of the address space, which a frame key cannot hold.
	uint64_t first = module->first_page - bias;
	module->unwind.key_offset =
		tk_frame_key_base(number) - bias - (first >> TK_FRAME_KEY_ADDRESS_BITS ? first : 0);
	for (size_t i = 0; i < view->segment_count; i++)
		if (view->segments[i].p_type == PT_NOTE)
			read_build_id(module, tk_elf_view_segment(view, &view->segments[i]),
				      view->segments[i].p_align == 8 ? 8 : 4);
	module_count++;
	return module;
}

bool tk_modules_have(uintptr_t bias)
{
	for (uint32_t number = 0; number < module_count; number++)
		if (numbered(number)->bias == bias && numbered(number)->is_loaded)
			return true;
	return false;
}

static struct tk_module *find_earlier(uintptr_t bias, uint64_t identity)
{
	for (uint32_t number = module_count; identity && number--;)
		if (numbered(number)->bias == bias && numbered(number)->identity == identity)
			return numbered(number);
	return NULL;
}

// Leaves out the modules that have been unloaded, and frees their trampolines.
static void publish(struct tk_module *added)
{
	const struct index *old = current;
	struct index *new = &indexes[old == &indexes[0]];
	uint32_t count = 0;
	bool placed = false;
	for (uint32_t i = 0; i < old->count; i++) {
		struct tk_module *module = numbered(old->numbers[i]);
		if (module->unwind.start < added->unwind.end &&
		    module->unwind.end > added->unwind.start)
			module->is_loaded = false;
		if (!module->is_loaded) {
			tk_trampolines_release(&module->trampolines);
			continue;
		}
		if (!placed && module->unwind.start > added->unwind.start) {
			new->numbers[count++] = (uint16_t)added->number;
			placed = true;
		}
		new->numbers[count++] = (uint16_t)module->number;
	}
	if (!placed)
		new->numbers[count++] = (uint16_t)added->number;
	new->count = count;
	added->is_loaded = true;
	current = new;
}

struct tk_module *tk_modules_add(const struct tk_elf_view *view, uintptr_t bias,
				 enum tk_module_kind kind, const char *path, uint64_t identity,
				 bool *is_new)
{
	while (atomic_exchange(&locked, true))
		tk_syscall(SYS_sched_yield);
	struct tk_module *module = find_earlier(bias, identity);
	*is_new = !module;
	if (!module && (module = make(view, bias))) {
		module->kind = kind;
		module->identity = identity;
		keep_path(module, path);
	}
	if (module && !module->is_loaded)
		publish(module);
	if (module && module == find((uintptr_t)tk_modules_add))
		own_base = tk_frame_key_base(module->number);
	locked = false;
	return module;
}

TK_INTERCEPT void tk_modules_remove(uintptr_t address)
{
	const struct index *index = current;
	for (uint32_t i = 0; i < index->count; i++) {
		struct tk_module *module = numbered(index->numbers[i]);
		if (module->first_page != address)
			continue;
		module->is_loaded = false;
		tk_modules_unloaded++;
		// A walk takes microseconds. The limit is for one that longjmp or fork cut short.
		for (int tries = 0; module->readers && tries < MAX_YIELDS; tries++)
			tk_syscall(SYS_sched_yield);
	}
}

TK_INTERCEPT bool tk_modules_are_patched_in(uintptr_t start, size_t size)
{
	const struct index *index = current;
	for (uint32_t at = first_ending_above(index, start); at < index->count; at++) {
		const struct tk_module *module = numbered(index->numbers[at]);
		if (module->unwind.start >= start + size)
			break;
		if (module->is_loaded && module->trampolines.start)
			return true;
	}
	return false;
}

void tk_modules_note_fork(void)
{
	locked = false;
}

// Two threads may do this at once; they write the same bytes.
TK_SIGSAFE static void share(struct tk_module *module)
{
	if (TK_LIKELY(module->shared_in_session == tk_session.number))
		return;
	struct tk_shared_module *row = &tk_session.shared->modules[module->number];
	row->path_offset = module->path_offset;
	row->path_size = module->path_size;
	memcpy(tk_session.shared->paths + module->path_offset, paths + module->path_offset,
	       module->path_size);
	row->build_id_size = module->build_id_size;
	memcpy(row->build_id, module->build_id, sizeof row->build_id);
	row->start = module->first_page;
	row->seen_ns = module->seen_ns;
	row->kind = module->kind;
	module->shared_in_session = tk_session.number;
}

TK_INTERCEPT struct tk_module *tk_module_find(uintptr_t address)
{
	return find(address);
}

TK_SIGSAFE const struct tk_unwind_module *tk_module_at(uintptr_t address)
{
	struct tk_module *module = find(address);
	if (!module)
		return NULL;
	share(module);
	return &module->unwind;
}

TK_SIGSAFE uintptr_t tk_modules_original_pc(uintptr_t pc)
{
	const struct index *index = current;
	for (uint32_t i = find(pc) ? 0 : index->count; i--;) {
		const struct tk_trampolines *all = &numbered(index->numbers[i])->trampolines;
		uintptr_t offset = pc - (uintptr_t)all->start;
		if (offset < all->size)
			return tk_trampoline_original_pc(
				(const void *)(pc - offset % TK_TRAMPOLINE_BYTES), pc);
	}
	return pc;
}

void tk_module_file_name(const struct tk_module *module, char *out, size_t size)
{
	const char *end = paths + module->path_offset + module->path_size, *name = end;
	while (name > paths + module->path_offset && name[-1] != '/')
		name--;
	size = TK_MIN(size - 1, (size_t)(end - name));
	memcpy(out, name, size);
	out[size] = 0;
}

struct tk_module *tk_module_of_frame_key(uint64_t frame_key)
{
	bool is_known =
		frame_key & TK_FRAME_KEY_IN_MODULE && tk_frame_key_module(frame_key) < module_count;
	return is_known ? numbered(tk_frame_key_module(frame_key)) : NULL;
}

uint64_t tk_module_share_frame_key(uint64_t frame_key)
{
	if (tk_module_of_frame_key(frame_key))
		share(tk_module_of_frame_key(frame_key));
	return frame_key;
}

TK_SIGSAFE uint64_t tk_modules_own_base(void)
{
	return own_base;
}
