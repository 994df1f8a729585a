// Keeps the table of loaded binaries, without a lock, and copies its rows to the recorder.
#include "agent/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "agent/clock.h"
#include "agent/hooks/hook.h"
#include "agent/session.h"

enum {
	BUCKETS = 2 * TK_MAX_MODULES,
	MAX_PATH_BYTES = 4096,
};

struct module {
	struct tk_unwind_module unwind;
	// What the loader says of it. Another library may come to have all the same.
	const void *map_start;
	const void *map_end;
	const void *eh_frame;
	const uint8_t *build_id_place; // In its first page; NULL if it has none there.
	uint64_t fingerprint;

	enum tk_module_kind kind;
	uint32_t build_id_size;
	uint8_t build_id[TK_MAX_BUILD_ID_BYTES];
	const char *path; // In `paths`.
	uint32_t path_size;
	uint64_t seen_ns;
	_Atomic uint32_t shared_in_session;
};

static struct module modules[TK_MAX_MODULES];
static _Atomic uint32_t module_count;
static _Atomic uint16_t buckets[BUCKETS]; // Module numbers plus one.
static char paths[TK_PATH_POOL_BYTES];
static _Atomic uint32_t paths_used;
static _Atomic uint32_t unloads_under_way;

static const ElfW(Phdr) * program_segments;
static size_t program_segment_count;
static uintptr_t vdso_start;
static _Atomic uint64_t own_base;

// Before the constructor that starts a recording.
__attribute__((constructor(101))) static void read_auxiliary_vector(void)
{
	program_segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
	program_segment_count = getauxval(AT_PHNUM);
	vdso_start = getauxval(AT_SYSINFO_EHDR);
}

TK_INLINE uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

TK_INLINE uint64_t word_at(const void *place)
{
	uint64_t word;
	__builtin_memcpy(&word, place, sizeof word);
	return word;
}

// Tells a library from one that later takes its place: by build id, or else by name and size.
TK_SIGSAFE static uint64_t fingerprint(const struct module *module,
				       const struct dl_find_object *found)
{
	if (module->kind != TK_MODULE_LIBRARY)
		return 0;
	if (module->build_id_place)
		return word_at(module->build_id_place);
	uint64_t hash = found->dlfo_eh_frame ? word_at((char *)found->dlfo_eh_frame + 4) : 0;
	for (const char *at = found->dlfo_link_map->l_name; *at; at++)
		hash = mix(hash, (uint8_t)*at);
	return hash;
}

TK_SIGSAFE static void read_build_id(struct module *module, const ElfW(Phdr) * segment,
				     uintptr_t bias)
{
	const uint8_t *at = (const uint8_t *)(bias + segment->p_vaddr),
		      *end = at + segment->p_memsz;
	if ((uintptr_t)at < module->unwind.start || (uintptr_t)end > module->unwind.end)
		return;
	size_t round = segment->p_align == 8 ? 7 : 3;
	while (end - at >= (ptrdiff_t)sizeof(ElfW(Nhdr))) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
		const uint8_t *id = at + ((sizeof *note + note->n_namesz + round) & ~round);
		at = id + ((note->n_descsz + round) & ~round);
		if (at > end || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
		    *(const uint32_t *)(note + 1) != 0x554e47 /* "GNU" */ ||
		    note->n_descsz > TK_MAX_BUILD_ID_BYTES)
			continue;
		module->build_id_size = note->n_descsz;
		memcpy(module->build_id, id, note->n_descsz);
		if ((uintptr_t)id + 8 - (uintptr_t)module->map_start <= TK_PAGE_BYTES)
			module->build_id_place = id;
	}
}

TK_SIGSAFE static void keep_path(struct module *module, const char *path)
{
	uint32_t size = 0;
	while (size < MAX_PATH_BYTES && ((const volatile char *)path)[size])
		size++;
	uint32_t offset = atomic_fetch_add(&paths_used, size);
	if (offset > TK_PATH_POOL_BYTES - size)
		offset = size = 0;
	module->path = memcpy(paths + offset, path, size);
	module->path_size = size;
}

TK_SIGSAFE static bool describe(struct module *module, const struct dl_find_object *found)
{
	const struct link_map *map = found->dlfo_link_map;
	const ElfW(Phdr) *segments = program_segments;
	size_t count = program_segment_count;
	module->kind = TK_MODULE_PROGRAM;
	if (map->l_prev || *map->l_name) {
		// Of a binary with gaps, the loader may give just one segment, without the header.
		const ElfW(Ehdr) *header = found->dlfo_map_start;
		if (*(const uint32_t *)header != *(const uint32_t *)ELFMAG ||
		    header->e_phoff + header->e_phnum * sizeof *segments > TK_PAGE_BYTES)
			return false;
		segments = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
		count = header->e_phnum;
		module->kind = (uintptr_t)header == vdso_start ? TK_MODULE_VDSO : TK_MODULE_LIBRARY;
	}
	tk_unwind_module_describe(&module->unwind, segments, count, map->l_addr);
	module->unwind.code_offset = tk_code_base((uint32_t)(module - modules)) - map->l_addr;
	for (size_t i = 0; i < count; i++)
		if (segments[i].p_type == PT_NOTE)
			read_build_id(module, &segments[i], map->l_addr);
	keep_path(module, map->l_name);
	module->seen_ns = tk_now_ns();
	return true;
}

// Two threads may do this at once; they write the same bytes.
TK_SIGSAFE static void share(struct module *module)
{
	if (TK_LIKELY(module->shared_in_session == tk_session.number) || !module->kind)
		return;
	struct tk_shared_module *row = &tk_session.shared->modules[module - modules];
	row->path_offset = (uint32_t)(module->path - paths);
	row->path_size = module->path_size;
	memcpy(tk_session.shared->paths + (module->path - paths), module->path, module->path_size);
	row->build_id_size = module->build_id_size;
	memcpy(row->build_id, module->build_id, sizeof row->build_id);
	row->start = module->unwind.start;
	row->seen_ns = module->seen_ns;
	row->kind = module->kind;
	module->shared_in_session = tk_session.number;
}

// Two threads may add the same binary at once. It then has two numbers, which does no harm.
TK_SIGSAFE static struct module *add(const struct dl_find_object *found, uint32_t bucket)
{
	if (module_count >= TK_MAX_MODULES)
		return NULL;
	uint32_t number = atomic_fetch_add(&module_count, 1);
	if (number >= TK_MAX_MODULES)
		return NULL;
	struct module *module = &modules[number];
	module->map_start = found->dlfo_map_start;
	module->map_end = found->dlfo_map_end;
	module->eh_frame = found->dlfo_eh_frame;
	if (!describe(module, found))
		module->kind = TK_MODULE_UNUSED;
	module->fingerprint = fingerprint(module, found);

	for (uint16_t none = 0;
	     !atomic_compare_exchange_strong(&buckets[bucket], &none, (uint16_t)(number + 1));
	     none = 0)
		bucket = (bucket + 1) % BUCKETS;
	return module;
}

// The loader is asked every time: libc unloads libraries of its own, which no hook would see.
TK_SIGSAFE const struct tk_unwind_module *tk_module_at(uintptr_t address)
{
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) || !found.dlfo_link_map)
		return NULL;

	struct module *module = NULL;
	uint32_t bucket = (uint32_t)mix(0, (uintptr_t)found.dlfo_map_start) % BUCKETS;
	for (uint16_t entry; !module && (entry = buckets[bucket]);) {
		struct module *known = &modules[entry - 1];
		if (known->map_start == found.dlfo_map_start &&
		    known->map_end == found.dlfo_map_end &&
		    known->eh_frame == found.dlfo_eh_frame &&
		    known->fingerprint == fingerprint(known, &found))
			module = known;
		bucket = (bucket + 1) % BUCKETS;
	}
	if (!module)
		module = add(&found, bucket);
	if (!module || !module->kind)
		return NULL;
	share(module);
	return &module->unwind;
}

uint64_t tk_module_share_code(uint64_t code)
{
	if (code & TK_CODE_IN_MODULE)
		share(&modules[tk_code_module(code)]);
	return code;
}

// The number may differ from thread to thread only if two add the agent at once, and the first walk
// is made before a second thread is sampled.
TK_SIGSAFE uint64_t tk_modules_own_base(void)
{
	if (TK_UNLIKELY(!own_base)) {
		uintptr_t address = (uintptr_t)tk_module_at;
		const struct tk_unwind_module *module = tk_module_at(address);
		own_base = module ? tk_code_base(tk_code_module(address + module->code_offset))
				  : tk_code_base(TK_MAX_MODULES);
	}
	return own_base;
}

TK_SIGSAFE bool tk_modules_are_unloading(void)
{
	return unloads_under_way;
}

// Unlike dlopen, it does not care who calls it.
TK_HOOK(int, dlclose, (void *handle))
{
	unloads_under_way++;
	int result = TK_REAL(dlclose)(handle);
	unloads_under_way--;
	return result;
}
