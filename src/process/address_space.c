// A process's executable mappings, each tied to its binary when first needed.
#include "process/address_space.h"

#include <limits.h>
#include <search.h>

#include "base/prefix.h"
#include "base/text.h"
#include "process/clock.h"
#include "process/memory.h"
#include "runtimes/kinds.h"

// Nothing tells when a library takes the place of generated code, so that is looked up again.
#define GENERATED_CODE_LIFE_NS TK_SECOND

struct region {
	struct tk_mapping mapping;
	struct tk_loaded_binary loaded;
	bool tried;          // Its binary has been looked for.
	uint64_t checked_in; // The last walk in which it was known to be right.
};

struct tk_address_space {
	struct tk_binaries *binaries;
	pid_t ancestor; // The first process of its line to be followed, which is likely to live on.
	struct tk_offline_process *offline; // NULL for a live process.
	void *regions;                      // A tsearch() tree. They do not overlap.
	size_t count;
	struct region *last_found; // May be NULL.
	// For each of tk_runtime_kinds, an address in a binary that may hold it, or 0.
	uint64_t runtime_at[TK_MAX_RUNTIMES];
	unsigned confirmed_runtimes; // A bit for each whose binary does hold it.
	bool has_new_runtime;        // One of those addresses was set during this walk.
	bool has_searched_program;
	struct tk_remote_runtimes *runtimes; // NULL until one is opened.

	pid_t task; // The thread being walked.
	bool replays;
	uint64_t walk;
	uint64_t read_in; // The walk in which the maps were last read.
	int64_t read_ns;
};

struct tk_address_space *tk_address_space_create(struct tk_binaries *binaries, pid_t pid)
{
	struct tk_address_space *space = TK_NEW(struct tk_address_space, 1);
	*space = (struct tk_address_space){
		.binaries = binaries, .ancestor = pid, .task = pid, .walk = 1};
	return space;
}

struct tk_address_space *tk_address_space_create_offline(struct tk_binaries *binaries,
							 struct tk_offline_process *process)
{
	struct tk_address_space *space = tk_address_space_create(binaries, 0);
	space->offline = process;
	space->replays = true;
	return space;
}

// Regions that overlap are equal.
static int compare(const void *a, const void *b)
{
	const struct tk_mapping *x = a, *y = b;
	return (x->start >= y->end) - (x->end <= y->start);
}

static struct region *find_overlap(void *const *regions, uint64_t start, uint64_t end)
{
	struct region **node = tfind(&(struct tk_mapping){start, end}, regions, compare);
	return node ? *node : NULL;
}

static struct region *find_region(struct tk_address_space *space, uint64_t address)
{
	const struct region *last = space->last_found;
	if (!last || address < last->mapping.start || address >= last->mapping.end)
		space->last_found = address < UINT64_MAX
					    ? find_overlap(&space->regions, address, address + 1)
					    : NULL;
	return space->last_found;
}

// Inserts a copy of the part of `whole` from `start` to `end`, where there is nothing yet.
static void insert_part(struct tk_address_space *space, const struct region *whole, uint64_t start,
			uint64_t end)
{
	if (start >= end)
		return;
	struct region *part = TK_NEW(struct region, 1);
	*part = *whole;
	part->mapping.path = whole->mapping.path ? tk_strdup(whole->mapping.path) : NULL;
	part->mapping.offset += start - whole->mapping.start;
	part->mapping.start = part->loaded.module.start = start;
	part->mapping.end = part->loaded.module.end = end;
	tk_binaries_retain(&part->loaded);
	if (!tsearch(part, &space->regions, compare))
		tk_out_of_memory();
	space->count++;
}

static void insert_copy(const void *node, VISIT visit, void *space)
{
	const struct region *region = *(struct region *const *)node;
	if (visit == postorder || visit == leaf)
		insert_part(space, region, region->mapping.start, region->mapping.end);
}

struct tk_address_space *tk_address_space_fork(const struct tk_address_space *parent)
{
	struct tk_address_space *space =
		tk_address_space_create(parent->binaries, parent->ancestor);
	space->offline = parent->offline;
	space->replays = parent->replays;
	twalk_r(parent->regions, insert_copy, space);
	return space;
}

static void destroy_region(void *pointer)
{
	struct region *region = pointer;
	tk_binaries_release(&region->loaded);
	free(region->mapping.path);
	free(region);
}

// Empties the address space, and returns the tree that it had.
static void *take_regions(struct tk_address_space *space)
{
	space->count = 0;
	space->last_found = NULL;
	return TK_TAKE(space->regions);
}

void tk_address_space_clear(struct tk_address_space *space)
{
	tdestroy(take_regions(space), destroy_region);
	tk_remote_runtimes_destroy(TK_TAKE(space->runtimes));
	memset(space->runtime_at, 0, sizeof space->runtime_at);
	space->confirmed_runtimes = 0;
	space->has_searched_program = false;
}

void tk_address_space_destroy(struct tk_address_space *space)
{
	if (space)
		tk_address_space_clear(space);
	free(space);
}

size_t tk_address_space_count(const struct tk_address_space *space)
{
	return space->count;
}

const struct tk_mapping *tk_address_space_mapping(struct tk_address_space *space, uint64_t address)
{
	const struct region *region = find_region(space, address);
	return region ? &region->mapping : NULL;
}

static bool is_same_mapping(const struct tk_mapping *a, const struct tk_mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       tk_mappings_share_file(a, b);
}

static unsigned runtimes_by_name(const char *path)
{
	unsigned found = 0;
	for (unsigned i = 0; tk_runtime_kinds[i]; i++) {
		const char *prefix = tk_runtime_kinds[i]->file_prefix;
		if (prefix && tk_starts_with(tk_base_name(path), prefix))
			found |= 1U << i;
	}
	return found;
}

// V8 maps a part of its binary a second time. That copy has no ELF header before it, and no data.
static unsigned runtimes_in(struct tk_address_space *space, struct tk_loaded_binary *loaded)
{
	unsigned kinds = tk_binaries_runtimes(loaded, space->task) & ~space->confirmed_runtimes;
	char magic[SELFMAG] = "";
	if (kinds)
		tk_remote_read(space->task, tk_binaries_describe(loaded).image_start, magic,
			       sizeof magic);
	return memcmp(magic, ELFMAG, SELFMAG) ? 0 : kinds;
}

// `kinds` has a bit for each runtime that the binary at `address` may hold.
static void note_runtimes(struct tk_address_space *space, unsigned kinds, uint64_t address)
{
	kinds &= space->offline ? 0 : ~space->confirmed_runtimes;
	for (unsigned i = 0; kinds >> i; i++)
		if (kinds >> i & 1)
			space->runtime_at[i] = address;
	space->has_new_runtime |= kinds != 0;
}

static void replace(struct tk_address_space *space, const struct region *fresh)
{
	uint64_t start = fresh->mapping.start, end = fresh->mapping.end;
	space->last_found = NULL;
	for (struct region *old;
	     start < end && (old = find_overlap(&space->regions, start, end));) {
		tdelete(old, &space->regions, compare);
		space->count--;
		insert_part(space, old, old->mapping.start, start);
		insert_part(space, old, end, old->mapping.end);
		destroy_region(old);
	}
	insert_part(space, fresh, start, end);
	if (fresh->mapping.path && !fresh->tried)
		note_runtimes(space, runtimes_by_name(fresh->mapping.path), start);
}

void tk_address_space_add(struct tk_address_space *space, const struct tk_mapping *mapping)
{
	replace(space, &(struct region){.mapping = *mapping});
}

static void acquire(struct tk_address_space *space, struct region *region)
{
	if (region->tried || !region->mapping.path)
		return;
	region->tried = true;
	if (space->offline) {
		const char *build_id;
		TK_AUTO(binary_file)
		struct tk_binary_file *file =
			space->offline->open_file(space->offline, &region->mapping, &build_id);
		tk_binaries_acquire_file(space->binaries, &region->mapping, file, build_id,
					 &region->loaded);
		return;
	}
	// Once the thread is gone, the file is looked for in its ancestor's mount namespace.
	TK_AUTO(free) char *root = tk_format("/proc/%d/root", space->task);
	tk_binaries_acquire(space->binaries, access(root, F_OK) ? space->ancestor : space->task,
			    &region->mapping, &region->loaded);
}

void tk_address_space_add_record(struct tk_address_space *space,
				 const struct tk_perf_record *record)
{
	struct tk_perf_mmap told;
	if (!tk_perf_mmap_parse(record, &told) || !told.executable)
		return;
	TK_AUTO(free) char *path = tk_strdup(told.path);
	tk_trim_deleted(path);
	struct tk_mapping mapping = {
		.start = told.start,
		.end = told.end,
		.offset = told.inode ? told.offset : 0,
		.device = told.device,
		.inode = told.inode,
		.time_ns = record->time_ns,
		.path = told.inode || !strcmp(path, TK_VDSO_NAME) ? path : NULL,
	};
	tk_address_space_add(space, &mapping);
	space->task = record->tid;
	// A runtime that generates code into shared memory changes parts of it all the time.
	bool generated = tk_starts_with(path, "/dev/zero") || tk_starts_with(path, "/SYSV");
	struct region *region = find_region(space, told.start);
	if (region && told.inode && !generated && !tk_is_system_path(path) &&
	    !tk_binary_files_are_crowded())
		acquire(space, region);
}

void tk_address_space_read(struct tk_address_space *space, pid_t tid)
{
	TK_AUTO(mappings) tk_mapping_list mappings = tk_read_mappings(tid);
	for (size_t i = 0; i < mappings.count; i++) {
		const struct region *old = find_region(space, mappings.items[i].start);
		// One that is known may have a file that can no longer be opened.
		if (!old || !is_same_mapping(&old->mapping, &mappings.items[i]) ||
		    !old->loaded.binary || tk_binaries_check(&old->loaded, tid) == TK_PRESENCE_GONE)
			tk_address_space_add(space, &mappings.items[i]);
	}
}

void tk_address_space_begin(struct tk_address_space *space, pid_t tid)
{
	space->task = tid;
	space->replays = false;
	space->walk++;
}

void tk_address_space_begin_replay(struct tk_address_space *space, pid_t tid)
{
	space->task = tid;
	space->replays = true;
}

// Reads the maps again, unless this walk has. What has not changed keeps its binary.
static void refresh(struct tk_address_space *space)
{
	if (space->read_in == space->walk)
		return;
	space->read_in = space->walk;
	space->read_ns = tk_read_clock_ns(CLOCK_MONOTONIC_COARSE);
	TK_AUTO(mappings) tk_mapping_list mappings = tk_read_mappings(space->task);
	// A thread that has just exited has no maps, but its process may go on.
	if (!mappings.count)
		return;
	void *known = take_regions(space);
	for (size_t i = 0; i < mappings.count; i++) {
		struct region fresh = {.mapping = mappings.items[i]};
		const struct region *old =
			find_overlap(&known, fresh.mapping.start, fresh.mapping.end);
		if (old && is_same_mapping(&old->mapping, &fresh.mapping)) {
			fresh.loaded = old->loaded;
			fresh.tried = old->loaded.binary;
			fresh.checked_in = old->checked_in;
		}
		replace(space, &fresh);
	}
	tdestroy(known, destroy_region);
}

// Whether what is known of a region can be trusted without reading the maps.
static bool is_current(struct tk_address_space *space, struct region *region)
{
	if (region->checked_in == space->walk)
		return true;
	if (!region->loaded.binary) {
		bool generated = !region->mapping.path || region->checked_in; // Or tried in vain.
		return generated && tk_read_clock_ns(CLOCK_MONOTONIC_COARSE) - space->read_ns <=
					    GENERATED_CODE_LIFE_NS;
	}
	enum tk_presence presence = tk_binaries_check(&region->loaded, space->task);
	if (presence == TK_PRESENCE_GONE) {
		tk_binaries_release(&region->loaded);
		region->tried = false;
		region->checked_in = 0;
	}
	return presence == TK_PRESENCE_CONFIRMED;
}

static struct region *find_binary(struct tk_address_space *space, uint64_t address)
{
	struct region *region = find_region(space, address);
	bool stale = !space->replays && (!region || !is_current(space, region));
	if (stale) {
		refresh(space);
		region = find_region(space, address);
	}
	if (!region)
		return NULL;
	if (stale || space->replays)
		acquire(space, region);
	region->checked_in = space->walk;
	return region->loaded.binary ? region : NULL;
}

const struct tk_unwind_module *tk_address_space_find(struct tk_address_space *space,
						     uint64_t address)
{
	struct region *region = find_binary(space, address);
	return region ? &region->loaded.module : NULL;
}

static struct tk_address_space *space_of(struct tk_unwind_target *target)
{
	return ((struct tk_space_target *)target)->space;
}

static const struct tk_unwind_module *find_module(struct tk_unwind_target *target, uint64_t address)
{
	struct tk_address_space *space = space_of(target);
	struct region *region = find_binary(space, address);
	if (region && !space->offline)
		note_runtimes(space, runtimes_in(space, &region->loaded), address);
	return region ? &region->loaded.module : NULL;
}

// `found` has the path to look for, and gets the mapping's start.
// Takes the mapping that comes first in the file, and so never V8's copy of its builtins.
static void match_path(const void *node, VISIT visit, void *argument)
{
	const struct region *region = *(struct region *const *)node;
	struct tk_mapping *program = argument;
	if (region->mapping.path && !strcmp(region->mapping.path, program->path) &&
	    (!program->start || region->mapping.offset < program->offset)) {
		program->start = region->mapping.start;
		program->offset = region->mapping.offset;
	}
}

// A stack that begins in generated code may never lead to the executable that generated it.
void tk_address_space_search_program(struct tk_address_space *space)
{
	space->has_searched_program = true;
	char path[PATH_MAX] = "";
	TK_AUTO(free) char *link = tk_format("/proc/%d/exe", space->task);
	if (readlink(link, path, sizeof path - 1) <= 0)
		return;
	tk_trim_deleted(path);
	struct tk_mapping program = {.path = path};
	twalk_r(space->regions, match_path, &program);
	for (unsigned i = 0; program.start && tk_runtime_kinds[i]; i++)
		if (!space->runtime_at[i])
			note_runtimes(space, 1U << i, program.start);
}

static bool is_generated_code(struct tk_unwind_target *target, uint64_t address)
{
	struct tk_address_space *space = space_of(target);
	const struct region *region = find_region(space, address);
	bool generated = region && !region->loaded.binary;
	if (generated && !space->has_searched_program && !space->offline)
		tk_address_space_search_program(space);
	return generated;
}

static enum tk_runtime_code runtime_code(struct tk_unwind_target *target, uint64_t address)
{
	struct tk_address_space *space = space_of(target);
	if (!is_generated_code(target, address))
		return TK_CODE_OF_NO_RUNTIME;
	return space->offline ? space->offline->runtime_code(space->offline, address)
			      : tk_remote_runtime_code(space->task, address);
}

static void load(struct tk_unwind_target *target, const struct tk_unwind_module *module,
		 uint64_t start, uint64_t end)
{
	struct tk_address_space *space = space_of(target);
	tk_binaries_load(space->binaries, (struct tk_loaded_binary *)module, space->task, start,
			 end);
}

struct tk_space_target tk_address_space_target(struct tk_address_space *space,
					       bool (*find_stack)(struct tk_unwind_target *target,
								  uint64_t address,
								  struct tk_window *out))
{
	return (struct tk_space_target){{find_module, find_stack,
					 tk_binaries_rules(space->binaries), is_generated_code,
					 load, runtime_code},
					space};
}

struct tk_runtime *tk_address_space_runtime(struct tk_address_space *space,
					    const struct tk_runtime_kind *kind)
{
	unsigned index = tk_runtime_index(kind), bit = 1U << index;
	if (!space->runtime_at[index])
		return NULL;
	struct region *region = find_binary(space, space->runtime_at[index]);
	if (!region || !(tk_binaries_runtimes(&region->loaded, space->task) & bit)) {
		space->runtime_at[index] = 0;
		space->confirmed_runtimes &= ~bit;
		return NULL;
	}
	space->confirmed_runtimes |= bit;
	if (!space->runtimes)
		space->runtimes = tk_remote_runtimes_create(space->binaries);
	return tk_remote_runtimes_open(space->runtimes, index, &region->loaded, space->task);
}

bool tk_address_space_may_need_snapshots(const struct tk_address_space *space)
{
	for (unsigned i = 0; tk_runtime_kinds[i]; i++)
		if (space->runtime_at[i] && tk_runtime_kinds[i]->take_snapshot)
			return true;
	return false;
}

void tk_address_space_start_walk(struct tk_address_space *space, struct tk_mixed_walk *mixed,
				 struct tk_walk *walk, struct tk_runtime_thread *thread)
{
	struct tk_runtime *ready[TK_MAX_RUNTIMES] = {0};
	for (unsigned i = 0; tk_runtime_kinds[i]; i++)
		ready[i] = tk_address_space_runtime(space, tk_runtime_kinds[i]);
	space->has_new_runtime = false;
	struct tk_kept_words *kept = NULL;
	if (space->runtimes) {
		thread->now_ns = (uint64_t)tk_read_clock_ns(CLOCK_MONOTONIC);
		kept = tk_remote_runtimes_kept(space->runtimes, thread->tid);
	}
	tk_mixed_walk_start(mixed, walk, thread, ready, kept);
}

bool tk_address_space_end_walk(struct tk_address_space *space, const struct tk_mixed_walk *mixed,
			       struct tk_runtime_findings *findings)
{
	if (space->runtimes)
		tk_remote_runtimes_end_walk(space->runtimes, mixed, findings);
	return !space->has_new_runtime;
}
