// A process's executable mappings, each tied to its binary when first needed.
#include "process/code_map.h"

#include "process/mappings.h"

struct region {
	struct tk_mapping mapping;
	struct tk_loaded_binary loaded;
	bool tried;
};

struct tk_code_map {
	struct tk_binaries *binaries;
	pid_t ancestor; // The first process of its line to be followed, which is likely to live on.
	TK_ARRAY(struct region) regions; // By address.
	uint64_t libjvm;                 // An address in its code, or 0.
	struct tk_remote_jvm *jvm;       // NULL until a walk needs it.
};

struct tk_code_map *tk_code_map_create(struct tk_binaries *binaries, pid_t pid)
{
	struct tk_code_map *map = TK_NEW(struct tk_code_map, 1);
	map->binaries = binaries;
	map->ancestor = pid;
	return map;
}

static struct region copy_of(const struct tk_mapping *mapping)
{
	struct region region = {.mapping = *mapping};
	region.mapping.path = mapping->path ? tk_strdup(mapping->path) : NULL;
	return region;
}

struct tk_code_map *tk_code_map_fork(const struct tk_code_map *parent)
{
	struct tk_code_map *map = tk_code_map_create(parent->binaries, parent->ancestor);
	for (size_t i = 0; i < parent->regions.count; i++)
		TK_PUSH(map->regions, copy_of(&parent->regions.items[i].mapping));
	return map;
}

static void release(struct region *region)
{
	tk_binaries_release(&region->loaded);
	free(region->mapping.path);
}

void tk_code_map_clear(struct tk_code_map *map)
{
	for (size_t i = 0; i < map->regions.count; i++)
		release(&map->regions.items[i]);
	TK_CLEAR(map->regions);
	tk_remote_jvm_destroy(TK_TAKE(map->jvm));
	map->libjvm = 0;
}

void tk_code_map_destroy(struct tk_code_map *map)
{
	if (map)
		tk_code_map_clear(map);
	free(map);
}

// The index of the first region that ends after `address`.
static size_t first_after(const struct tk_code_map *map, uint64_t address)
{
	size_t low = 0;
	for (size_t high = map->regions.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (map->regions.items[middle].mapping.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct region part_of(const struct tk_mapping *whole, uint64_t start, uint64_t end)
{
	struct region part = copy_of(whole);
	part.mapping.offset += start - whole->start;
	part.mapping.start = start;
	part.mapping.end = end;
	return part;
}

void tk_code_map_add(struct tk_code_map *map, const struct tk_mapping *mapping)
{
	if (mapping->end <= mapping->start)
		return;
	if (tk_is_libjvm(mapping->path))
		map->libjvm = mapping->start;
	TK_RESERVE(map->regions, map->regions.count + 2);
	struct region *regions = map->regions.items;
	size_t first = first_after(map, mapping->start), end = first;
	while (end < map->regions.count && regions[end].mapping.start < mapping->end)
		end++;

	struct region added[3];
	size_t count = 0;
	if (first < end && regions[first].mapping.start < mapping->start)
		added[count++] = part_of(&regions[first].mapping, regions[first].mapping.start,
					 mapping->start);
	added[count++] = copy_of(mapping);
	if (first < end && regions[end - 1].mapping.end > mapping->end)
		added[count++] = part_of(&regions[end - 1].mapping, mapping->end,
					 regions[end - 1].mapping.end);

	for (size_t i = first; i < end; i++)
		release(&regions[i]);
	memmove(regions + first + count, regions + end,
		(map->regions.count - end) * sizeof *regions);
	memcpy(regions + first, added, count * sizeof *regions);
	map->regions.count += count - (end - first);
}

void tk_code_map_read(struct tk_code_map *map, pid_t tid)
{
	tk_mapping_list mappings = tk_read_mappings(tid);
	for (size_t i = 0; i < mappings.count; i++) {
		tk_code_map_add(map, &mappings.items[i]);
		free(mappings.items[i].path);
	}
	free(mappings.items);
}

static struct region *find_region(const struct tk_code_map *map, uint64_t address)
{
	size_t at = first_after(map, address);
	bool holds = at < map->regions.count && map->regions.items[at].mapping.start <= address;
	return holds ? &map->regions.items[at] : NULL;
}

const struct tk_unwind_module *tk_code_map_find(struct tk_code_map *map, pid_t tid,
						uint64_t address)
{
	struct region *region = find_region(map, address);
	if (!region || !region->mapping.path)
		return NULL;
	// Once the thread is gone or runs another program, the file is looked for in its ancestor's
	// mount namespace, then in the recorder's.
	const pid_t tasks[] = {tid, map->ancestor, 0};
	for (size_t i = 0; i < TK_COUNT(tasks) && !region->tried && !region->loaded.binary; i++)
		tk_binaries_acquire(map->binaries, tasks[i], &region->mapping, &region->loaded);
	region->tried = true;
	return region->loaded.binary ? &region->loaded.module : NULL;
}

bool tk_code_map_is_generated(const struct tk_code_map *map, uint64_t address)
{
	const struct region *region = find_region(map, address);
	return region && !region->loaded.binary;
}

void tk_code_map_load(struct tk_code_map *map, pid_t tid, const struct tk_unwind_module *module,
		      uint64_t start, uint64_t end)
{
	tk_binaries_load(map->binaries, (struct tk_loaded_binary *)module, tid, start, end);
}

struct tk_rule_cache *tk_code_map_rules(struct tk_code_map *map)
{
	return tk_binaries_rules(map->binaries);
}

bool tk_code_map_begin_java(struct tk_code_map *map, pid_t tid, const struct tk_regs *regs,
			    struct tk_java_walk *java)
{
	if (!map->libjvm || !tk_code_map_find(map, tid, map->libjvm))
		return false;
	if (!map->jvm)
		map->jvm = tk_remote_jvm_create(map->binaries);
	return tk_remote_jvm_begin(map->jvm, &find_region(map, map->libjvm)->loaded, tid, false,
				   regs, java);
}
