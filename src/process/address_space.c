// A process's executable mappings, each tied to its binary when first needed.
#include "process/address_space.h"

#include "base/prefix.h"
#include "process/clock.h"
#include "process/memory.h"

// Nothing tells when a library takes the place of generated code, so that is looked up again.
#define GENERATED_CODE_LIFE_NS TK_SECOND

struct region {
	struct tk_mapping mapping;
	struct tk_loaded_binary loaded;
	bool tried;          // Its binary has been looked for.
	uint64_t checked_in; // The last walk in which it was known to be right.
};

typedef TK_ARRAY(struct region) region_list;

struct tk_address_space {
	struct tk_binaries *binaries;
	pid_t ancestor; // The first process of its line to be followed, which is likely to live on.
	region_list regions; // By address.
	uint64_t libjvm;     // An address in its code, or 0.
	struct tk_remote_jvm *jvm;
	uint64_t jvm_library; // The `libjvm` that it was made for.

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

static struct region part_of(const struct region *whole, uint64_t start, uint64_t end)
{
	struct region part = *whole;
	part.mapping.path = whole->mapping.path ? tk_strdup(whole->mapping.path) : NULL;
	part.mapping.offset += start - whole->mapping.start;
	part.mapping.start = part.loaded.module.start = start;
	part.mapping.end = part.loaded.module.end = end;
	tk_binaries_retain(&part.loaded);
	return part;
}

static struct region copy_of(const struct region *region)
{
	return part_of(region, region->mapping.start, region->mapping.end);
}

struct tk_address_space *tk_address_space_fork(const struct tk_address_space *parent)
{
	struct tk_address_space *space =
		tk_address_space_create(parent->binaries, parent->ancestor);
	for (size_t i = 0; i < parent->regions.count; i++)
		TK_PUSH(space->regions, copy_of(&parent->regions.items[i]));
	return space;
}

static void release(struct region *region)
{
	tk_binaries_release(&region->loaded);
	free(region->mapping.path);
}

static void release_regions(struct tk_address_space *space)
{
	for (size_t i = 0; i < space->regions.count; i++)
		release(&space->regions.items[i]);
	TK_CLEAR(space->regions);
	space->libjvm = 0;
}

void tk_address_space_clear(struct tk_address_space *space)
{
	release_regions(space);
	tk_remote_jvm_destroy(TK_TAKE(space->jvm));
}

void tk_address_space_destroy(struct tk_address_space *space)
{
	if (space)
		tk_address_space_clear(space);
	free(space);
}

// The index of the first region that ends after `address`.
static size_t first_after(const struct tk_address_space *space, uint64_t address)
{
	size_t low = 0;
	for (size_t high = space->regions.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (space->regions.items[middle].mapping.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct region *find_region(const struct tk_address_space *space, uint64_t address)
{
	size_t at = first_after(space, address);
	bool holds = at < space->regions.count && space->regions.items[at].mapping.start <= address;
	return holds ? &space->regions.items[at] : NULL;
}

static bool is_same_mapping(const struct tk_mapping *a, const struct tk_mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       tk_mappings_share_file(a, b);
}

void tk_address_space_add(struct tk_address_space *space, const struct tk_mapping *mapping,
			  struct tk_loaded_binary *loaded)
{
	struct region fresh = {.mapping = *mapping, .tried = loaded};
	if (loaded)
		fresh.loaded = *loaded;
	if (mapping->end <= mapping->start) {
		tk_binaries_release(&fresh.loaded);
		return;
	}
	fresh.mapping.path = mapping->path ? tk_strdup(mapping->path) : NULL;
	if (space->ancestor && tk_is_libjvm(mapping->path))
		space->libjvm = mapping->start;
	TK_RESERVE(space->regions, space->regions.count + 2);
	struct region *regions = space->regions.items;
	size_t first = first_after(space, mapping->start), end = first;
	while (end < space->regions.count && regions[end].mapping.start < mapping->end)
		end++;

	struct region added[3];
	size_t count = 0;
	if (first < end && regions[first].mapping.start < mapping->start)
		added[count++] =
			part_of(&regions[first], regions[first].mapping.start, mapping->start);
	added[count++] = fresh;
	if (first < end && regions[end - 1].mapping.end > mapping->end)
		added[count++] =
			part_of(&regions[end - 1], mapping->end, regions[end - 1].mapping.end);

	for (size_t i = first; i < end; i++)
		release(&regions[i]);
	memmove(regions + first + count, regions + end,
		(space->regions.count - end) * sizeof *regions);
	memcpy(regions + first, added, count * sizeof *regions);
	space->regions.count += count - (end - first);
}

// Once the thread is gone, the file is looked for in its ancestor's mount namespace.
static void acquire(struct tk_address_space *space, struct region *region)
{
	if (region->tried || !region->mapping.path)
		return;
	region->tried = true;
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
	tk_address_space_add(space, &mapping, NULL);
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
	tk_mapping_list mappings = tk_read_mappings(tid);
	for (size_t i = 0; i < mappings.count; i++) {
		const struct region *old = find_region(space, mappings.items[i].start);
		// One that is known may have a file that can no longer be opened.
		if (!old || !is_same_mapping(&old->mapping, &mappings.items[i]) ||
		    !old->loaded.binary || tk_binaries_check(&old->loaded, tid) == TK_PRESENCE_GONE)
			tk_address_space_add(space, &mappings.items[i], NULL);
		free(mappings.items[i].path);
	}
	free(mappings.items);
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
	tk_mapping_list mappings = tk_read_mappings(space->task);
	// A thread that has just exited has no maps, but its process may go on.
	if (!mappings.count)
		return;
	region_list regions = {0};
	uint64_t libjvm = 0;
	for (size_t i = 0; i < mappings.count; i++) {
		struct region fresh = {.mapping = mappings.items[i]};
		struct region *old = find_region(space, fresh.mapping.start);
		if (old && is_same_mapping(&old->mapping, &fresh.mapping)) {
			fresh.loaded = old->loaded;
			fresh.tried = TK_TAKE(old->loaded.binary);
			fresh.checked_in = old->checked_in;
		}
		libjvm = !libjvm && tk_is_libjvm(fresh.mapping.path) ? fresh.mapping.start : libjvm;
		TK_PUSH(regions, fresh);
	}
	free(mappings.items);
	release_regions(space);
	space->regions = regions;
	space->libjvm = libjvm;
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
	return tk_address_space_find(space_of(target), address);
}

static bool is_generated_code(struct tk_unwind_target *target, uint64_t address)
{
	const struct region *region = find_region(space_of(target), address);
	return region && !region->loaded.binary;
}

static enum tk_runtime_code runtime_code(struct tk_unwind_target *target, uint64_t address)
{
	pid_t task = space_of(target)->task;
	return task && is_generated_code(target, address) ? tk_remote_runtime_code(task, address)
							  : TK_CODE_OF_NO_RUNTIME;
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

bool tk_address_space_begin_java(struct tk_address_space *space, const struct tk_regs *regs,
				 struct tk_java_walk *java)
{
	struct region *region = space->libjvm ? find_binary(space, space->libjvm) : NULL;
	if (!region || !tk_is_libjvm(region->mapping.path))
		return false;
	if (!space->jvm || space->jvm_library != space->libjvm) {
		tk_remote_jvm_destroy(space->jvm);
		space->jvm = tk_remote_jvm_create(space->binaries);
		space->jvm_library = space->libjvm;
	}
	return tk_remote_jvm_begin(space->jvm, &region->loaded, space->task, !space->replays, regs,
				   java);
}
