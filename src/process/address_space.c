// The executable lines of /proc/PID/maps, each tied to its binary when first needed.
#include "process/address_space.h"

#include <time.h>

#include "process/mappings.h"

// Nothing tells when a library takes the place of generated code, so that is looked up again.
enum {
	GENERATED_CODE_LIFE_S = 1
};

struct region {
	struct tk_mapping mapping;
	struct tk_loaded_binary loaded; // With no binary until it is first needed.
	uint64_t checked_in;            // The last walk in which it was known to be right.
};

typedef TK_ARRAY(struct region) region_list;

struct tk_address_space {
	struct tk_binaries *binaries;
	pid_t task;
	region_list regions; // By address.
	uint64_t walk;
	uint64_t read_in; // The walk in which the maps were last read.
	time_t read_at;
	uint64_t libjvm; // An address in its code, or 0.
	struct tk_remote_jvm *jvm;
	bool walks_java; // The current walk uses `jvm`.
};

struct tk_address_space *tk_address_space_create(struct tk_binaries *binaries, pid_t pid)
{
	struct tk_address_space *space = TK_NEW(struct tk_address_space, 1);
	*space = (struct tk_address_space){.binaries = binaries, .task = pid, .walk = 1};
	return space;
}

static void release_regions(region_list *regions)
{
	for (size_t i = 0; i < regions->count; i++) {
		tk_binaries_release(&regions->items[i].loaded);
		free(regions->items[i].mapping.path);
	}
	TK_CLEAR(*regions);
}

void tk_address_space_destroy(struct tk_address_space *space)
{
	if (!space)
		return;
	release_regions(&space->regions);
	tk_remote_jvm_destroy(space->jvm);
	free(space);
}

void tk_address_space_begin(struct tk_address_space *space, pid_t tid)
{
	space->task = tid;
	space->walk++;
	space->walks_java = false;
}

static struct region *find_region(const struct tk_address_space *space, uint64_t address)
{
	size_t low = 0;
	for (size_t high = space->regions.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct region *region = &space->regions.items[middle];
		if (address < region->mapping.start)
			high = middle;
		else if (address >= region->mapping.end)
			low = middle + 1;
		else
			return region;
	}
	return NULL;
}

static time_t now_s(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec;
}

static void find_jvm(struct tk_address_space *space)
{
	uint64_t libjvm = 0;
	for (size_t i = 0; !libjvm && i < space->regions.count; i++)
		if (tk_is_libjvm(space->regions.items[i].mapping.path))
			libjvm = space->regions.items[i].mapping.start;
	if (libjvm == space->libjvm || space->walks_java)
		return;
	space->libjvm = libjvm;
	tk_remote_jvm_destroy(space->jvm);
	space->jvm = libjvm ? tk_remote_jvm_create(space->binaries) : NULL;
}

// Reads the maps again, unless this walk has. What has not changed keeps its binary.
static void refresh(struct tk_address_space *space)
{
	if (space->read_in == space->walk)
		return;
	space->read_in = space->walk;
	space->read_at = now_s();
	tk_mapping_list mappings = tk_read_mappings(space->task);
	region_list regions = {0};
	for (size_t i = 0; i < mappings.count; i++)
		TK_PUSH(regions, {.mapping = mappings.items[i]});
	free(mappings.items);
	// A thread that has just exited has no maps, but its process may go on.
	if (!regions.count)
		return;

	for (struct region *fresh = regions.items; fresh < regions.items + regions.count; fresh++) {
		struct region *old = find_region(space, fresh->mapping.start);
		if (old && old->mapping.start == fresh->mapping.start &&
		    old->mapping.end == fresh->mapping.end &&
		    old->mapping.offset == fresh->mapping.offset &&
		    tk_mappings_share_file(&old->mapping, &fresh->mapping)) {
			fresh->loaded = old->loaded;
			fresh->checked_in = old->checked_in;
			old->loaded.binary = NULL;
		}
	}
	release_regions(&space->regions);
	space->regions = regions;
	find_jvm(space);
}

// Whether what is known of a region can be trusted without reading the maps.
static bool is_current(struct tk_address_space *space, struct region *region)
{
	if (region->checked_in == space->walk)
		return true;
	if (!region->loaded.binary) {
		bool generated = !region->mapping.path || region->checked_in; // Or tried in vain.
		return generated && now_s() - space->read_at <= GENERATED_CODE_LIFE_S;
	}
	enum tk_presence presence = tk_binaries_check(&region->loaded, space->task);
	if (presence == TK_PRESENCE_GONE) {
		tk_binaries_release(&region->loaded);
		region->checked_in = 0;
	}
	return presence == TK_PRESENCE_CONFIRMED;
}

static struct region *find_current_region(struct tk_address_space *space, uint64_t address)
{
	struct region *region = find_region(space, address);
	if (!region || !is_current(space, region)) {
		refresh(space);
		region = find_region(space, address);
		if (region && region->mapping.path && !region->loaded.binary)
			tk_binaries_acquire(space->binaries, space->task, &region->mapping,
					    &region->loaded);
	}
	if (region)
		region->checked_in = space->walk;
	return region;
}

const struct tk_unwind_module *tk_address_space_find(struct tk_address_space *space,
						     uint64_t address)
{
	struct region *region = find_current_region(space, address);
	return region && region->loaded.binary ? &region->loaded.module : NULL;
}

bool tk_address_space_is_generated(struct tk_address_space *space, uint64_t address)
{
	struct region *region = find_region(space, address);
	return region && !region->loaded.binary;
}

void tk_address_space_load(struct tk_address_space *space, const struct tk_unwind_module *module,
			   uint64_t start, uint64_t end)
{
	tk_binaries_load(space->binaries, (struct tk_loaded_binary *)module, space->task, start,
			 end);
}

struct tk_rule_cache *tk_address_space_rules(struct tk_address_space *space)
{
	return tk_binaries_rules(space->binaries);
}

bool tk_address_space_begin_java(struct tk_address_space *space, const struct tk_regs *regs,
				 struct tk_java_walk *java)
{
	struct region *region = space->jvm ? find_current_region(space, space->libjvm) : NULL;
	space->walks_java =
		region && region->loaded.binary && space->jvm &&
		region->mapping.start == space->libjvm &&
		tk_remote_jvm_begin(space->jvm, &region->loaded, space->task, true, regs, java);
	return space->walks_java;
}
