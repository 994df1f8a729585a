// Finds and keeps the source maps of the scripts whose functions have been sampled.
#include "stacks/source_maps.h"

#include "base/base64_digit.h"
#include "base/hash.h"
#include "base/prefix.h"
#include "base/text.h"
#include "process/program_files.h"
#include "runtimes/names.h"

enum {
	MAX_MAP_MB = 64,
	// A script with an inline map of that size, and as much code again.
	MAX_SCRIPT_MB = 3 * MAX_MAP_MB,
	MAX_KEPT_MB = 4 * MAX_MAP_MB,
	MAX_WARNINGS = 20,
	// A map that no comment names is from an earlier build if it is this much older than its
	// script.
	MAX_AGE_SECONDS = 60,
};

struct tk_script_map {
	struct tk_source_map *map; // Either may be NULL.
	char *warning;
};

void tk_source_maps_release(struct tk_source_maps *maps)
{
	for (size_t i = 0; i < maps->scripts.count; i++) {
		tk_source_map_destroy(maps->scripts.items[i].map);
		free(maps->scripts.items[i].warning);
	}
	free(maps->scripts.items);
	tk_map_release(&maps->by_script);
	*maps = (struct tk_source_maps){.pid = maps->pid};
}

struct search {
	pid_t pid;
	const char *script;
	struct tk_buffer json;
	char *path; // Of the map's own file, if it has one.
};

static struct tokay_error *read_from_script(struct search *search)
{
	static const char comment[] = "sourceMappingURL=data:", encoding[] = ";base64,";
	TK_AUTO(buffer) struct tk_buffer source = {0};
	TK_TRY(tk_error_within(
		tk_read_program_file(search->pid, search->script, MAX_SCRIPT_MB, &source),
		"it is too large to copy from memory, and so was sought in the script"));
	const char *start = tk_buffer_string(&source), *url = NULL, *end = start + source.size;
	for (const char *at = start;
	     (at = memmem(at, (size_t)(end - at), comment, strlen(comment))); at++)
		url = at;
	if (!url)
		return tk_error("it is only in memory, and too large to copy from there");
	const char *at =
		memmem(url, TK_MIN((size_t)(end - url), (size_t)128), encoding, strlen(encoding));
	if (!at)
		return tk_error("its data: URL is not in base64");
	uint32_t bits = 0, count = 0;
	for (at += strlen(encoding); at < end && tk_base64_digit((uint8_t)*at) >= 0; at++) {
		bits = bits << 6 | (uint32_t)tk_base64_digit((uint8_t)*at);
		count += 6;
		if (count >= 8)
			tk_buffer_byte(&search->json, (uint8_t)(bits >> (count -= 8)));
	}
	return search->json.size > (size_t)MAX_MAP_MB << 20
		       ? tk_error("it is larger than %d MB", MAX_MAP_MB)
		       : NULL;
}

// Each part links to the one before it.
static struct tokay_error *read_from_table(struct search *search, const uint64_t *table,
					   uint64_t number)
{
	TK_ARRAY(struct tk_cursor) parts = {0};
	size_t size = 0;
	for (struct tk_name part; number && size < TK_NAMES_BYTES; number = part.link) {
		const char *text = tk_names_read(table, number, &part);
		size += part.name_size + sizeof part;
		TK_PUSH(parts, tk_cursor_over(text, part.name_size));
	}
	while (parts.count--)
		tk_buffer_put(&search->json, parts.items[parts.count].at,
			      tk_cursor_left(&parts.items[parts.count]));
	free(parts.items);
	return NULL;
}

static char *folder_of(const char *path)
{
	return tk_strndup(path, (size_t)(tk_base_name(path) - path));
}

// Leaves `path` NULL if there is no map to speak of.
static struct tokay_error *read_from_url(struct search *search, const char *url)
{
	TK_AUTO(free) char *folder = folder_of(search->script);
	TK_AUTO(free)
	char *path = *url ? tk_source_map_path(folder, url) : tk_format("%s.map", search->script);
	struct stat script, map;
	bool exists = tk_stat_program_file(search->pid, path, &map);
	if (!*url && !(exists && tk_stat_program_file(search->pid, search->script, &script) &&
		       map.st_mtime + MAX_AGE_SECONDS >= script.st_mtime))
		return NULL;
	// Many packages are published without the maps that their comments name.
	if (!exists && (strstr(search->script, "/node_modules/") || *search->script != '/'))
		return NULL;
	search->path = TK_TAKE(path);
	if (strstr(search->path, "://"))
		return tk_error("tokay fetches no map from the network");
	return tk_read_program_file(search->pid, search->path, MAX_MAP_MB, &search->json);
}

static struct tk_script_map load(struct tk_source_maps *maps, const uint64_t *table,
				 uint64_t number, const char *script)
{
	struct search search = {maps->pid, script};
	struct tk_script_map found = {0};
	struct tk_name name;
	const char *text = tk_names_read(table, number, &name);
	if (name.kind != TK_NAME_SOURCE_MAP ||
	    (!name.name_size && name.line == TK_SOURCE_MAP_URL && *script != '/'))
		return found;
	TK_AUTO(free) char *url = tk_strndup(text, name.name_size);
	TK_AUTO(error)
	struct tokay_error *error = name.line == TK_SOURCE_MAP_URL ? read_from_url(&search, url)
				    : name.line == TK_SOURCE_MAP_JSON
					    ? read_from_table(&search, table, number)
					    : read_from_script(&search);
	if (!error && (search.path || name.line != TK_SOURCE_MAP_URL)) {
		TK_AUTO(free) char *folder = folder_of(search.path ? search.path : script);
		error = tk_source_map_parse(search.json.data, search.json.size, folder, &found.map);
		maps->kept_bytes += search.json.size;
	}
	if (error)
		found.warning =
			tk_format("%s has its generated names and lines, because of its source "
				  "map%s%s: %s",
				  *script ? script : "a script from eval", search.path ? " " : "",
				  search.path ? search.path : "", error->message);
	tk_buffer_release(&search.json);
	free(search.path);
	return found;
}

const struct tk_source_map *tk_source_maps_find(struct tk_source_maps *maps,
						struct tk_profile *profile, const uint64_t *table,
						uint64_t name, const char *script)
{
	uint64_t key = tk_hash_add(tk_hash_bytes(script, strlen(script)), name);
	uint32_t index = tk_map_get(&maps->by_script, key);
	if (index == TK_NONE) {
		if (maps->kept_bytes > (size_t)MAX_KEPT_MB << 20)
			tk_source_maps_release(maps);
		index = (uint32_t)maps->scripts.count;
		TK_PUSH(maps->scripts, load(maps, table, name, script));
		*tk_map_slot(&maps->by_script, key) = index;
	}
	const struct tk_script_map *found = &maps->scripts.items[index];
	if (found->warning && profile->warnings.count < MAX_WARNINGS)
		tk_profile_warn(profile, "%s", found->warning);
	else if (found->warning && profile->warnings.count == MAX_WARNINGS)
		tk_profile_warn(profile, "more scripts have source maps that cannot be used");
	return found->map;
}
