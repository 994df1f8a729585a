// Parses a source map into one sorted list of segments.
#include "symbols/source_map.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/base64_digit.h"
#include "base/prefix.h"
#include "base/search.h"
#include "base/text.h"
#include "symbols/json_span.h"

enum {
	NONE = UINT32_MAX,
	MAX_FOLDER_BYTES = 4096,
};

// Lines and columns count from 0 here, as in the file.
struct segment {
	uint32_t line;
	uint32_t column;
	uint32_t source; // NONE for code that comes from no source.
	uint32_t source_line;
	uint32_t source_column;
	uint32_t name; // May be NONE.
};

struct source {
	const char *root;
	const char *url; // NULL if the map does not know it.
	char *path;      // Made when it is first asked for.
};

struct tk_source_map {
	TK_ARRAY(struct segment) segments;
	TK_ARRAY(struct source) sources;
	TK_ARRAY(const char *) names;
	const char *folder;
	struct tk_arena texts;
};

void tk_source_map_destroy(struct tk_source_map *map)
{
	if (!map)
		return;
	for (size_t i = 0; i < map->sources.count; i++)
		free(map->sources.items[i].path);
	free(map->segments.items);
	free(map->sources.items);
	free(map->names.items);
	tk_arena_release(&map->texts);
	free(map);
}
TK_DEFINE_AUTO(source_map, struct tk_source_map)

static void put_unescaped(struct tk_buffer *out, const char *url)
{
	for (; *url; url++) {
		bool is_escape =
			*url == '%' && isxdigit((uint8_t)url[1]) && isxdigit((uint8_t)url[2]);
		long byte = is_escape ? strtol((char[]){url[1], url[2], 0}, NULL, 16) : 0;
		tk_buffer_byte(out, byte ? (uint8_t)byte : (uint8_t)*url);
		url += byte ? 2 : 0;
	}
}

// Takes "." and ".." out of a path.
static char *tidy(const char *path)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	size_t floor = 0; // What ".." cannot take away.
	for (const char *part = path; *part;) {
		size_t length = strcspn(part, "/"), whole = length + (part[length] == '/');
		bool is_parent = length == 2 && tk_starts_with(part, "..");
		if (is_parent && out.size > floor) {
			for (out.size--; out.size > floor && out.data[out.size - 1] != '/';)
				out.size--;
		} else if (part == path ? length != 1 || *part != '.'
					: length > 1 || (length && *part != '.')) {
			tk_buffer_put(&out, part, whole);
			floor = is_parent || !length ? out.size : floor;
		}
		part += whole;
	}
	return tk_strdup(tk_buffer_string(&out));
}

char *tk_source_map_path(const char *folder, const char *url)
{
	// webpack puts the project's name where a host would be, and counts from the project's
	// folder.
	const char *rest = tk_after_prefix(url, "webpack://");
	if (rest)
		return tidy(strchr(rest, '/') ? strchr(rest, '/') + 1 : rest);
	rest = tk_after_prefix(url, "file://");
	if (!rest && strstr(url, "://"))
		return tk_strdup(url);
	rest = rest ? rest : url;
	TK_AUTO(buffer) struct tk_buffer path = {0};
	tk_buffer_text(&path, *rest == '/' ? "" : folder);
	put_unescaped(&path, rest);
	return tidy(tk_buffer_string(&path));
}

// A number of five bits a digit, lowest first, whose lowest bit is its sign.
static int64_t read_vlq(struct tk_cursor *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 35; shift += 5) {
		uint8_t character = tk_cursor_u8(in);
		int digit = tk_base64_digit(character == '\\' ? tk_cursor_u8(in) : character);
		if (digit < 0)
			break;
		value |= (uint64_t)(digit & 31) << shift;
		if (digit < 32)
			return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
	}
	in->failed = true;
	return 0;
}

// One map, or one section of an index map.
struct section {
	uint32_t line; // Where it starts in the generated code.
	uint32_t column;
	size_t first_source;
	size_t first_name;
};

TK_INLINE bool is_below(int64_t value, size_t limit)
{
	return value >= 0 && (uint64_t)value < limit;
}

// A segment has 1, 4 or 5 numbers, each the difference from the same number in the last segment.
static struct tokay_error *read_mappings(struct tk_source_map *map, struct section section,
					 struct tk_cursor in)
{
	int64_t column = section.column, source = 0, line = 0, source_column = 0, name = 0;
	int64_t *const sums[] = {&column, &source, &line, &source_column, &name};
	while (tk_cursor_left(&in)) {
		if (*in.at == ',' || *in.at == ';') {
			section.line += *in.at == ';';
			column = *in.at++ == ';' ? 0 : column;
			continue;
		}
		size_t count = 0;
		for (; !in.failed && tk_cursor_left(&in) && *in.at != ',' && *in.at != ';'; count++)
			if (count < TK_COUNT(sums))
				*sums[count] += read_vlq(&in);
			else
				in.failed = true;
		if (in.failed || count == 2 || count == 3)
			return tk_error_at(&in, "a segment of its \"mappings\" is malformed");
		if (!is_below(column, INT32_MAX) || !is_below(line, INT32_MAX) ||
		    !is_below(source_column, INT32_MAX) ||
		    (count > 1 && !is_below(source, map->sources.count - section.first_source)) ||
		    (count > 4 && !is_below(name, map->names.count - section.first_name)))
			return tk_error_at(&in, "a segment of its \"mappings\" is out of range");
		struct segment segment = {
			.line = section.line,
			.column = (uint32_t)column,
			.source = count > 1 ? (uint32_t)(section.first_source + (size_t)source)
					    : NONE,
			.source_line = (uint32_t)line,
			.source_column = (uint32_t)source_column,
			.name = count > 4 ? (uint32_t)(section.first_name + (size_t)name) : NONE,
		};
		// Keep only one segment for each position. No other could be found, and so a file
		// cannot fill memory with duplicates.
		struct segment *last =
			map->segments.count ? &map->segments.items[map->segments.count - 1] : NULL;
		if (!last || last->line != segment.line || last->column != segment.column)
			TK_PUSH(map->segments, segment);
		else if (last->name == NONE)
			*last = segment;
	}
	return NULL;
}

static struct tokay_error *read_section(struct tk_source_map *map, struct tk_cursor object,
					struct section section)
{
	static const char *const keys[] = {"mappings", "sources", "names", "sourceRoot"};
	struct tk_cursor values[TK_COUNT(keys)], item;
	if (!tk_json_span_members(object, keys, TK_COUNT(keys), values))
		return tk_error("it is not a whole JSON object");
	struct tk_cursor mappings = tk_json_span_inside(values[0], '"');
	if (mappings.failed)
		return tk_error("it has no \"mappings\"");

	section.first_source = map->sources.count;
	section.first_name = map->names.count;
	const char *root = tk_json_span_text(values[3], &map->texts);
	if (root && strlen(root) > MAX_FOLDER_BYTES)
		return tk_error("its \"sourceRoot\" is longer than %d bytes", MAX_FOLDER_BYTES);
	for (struct tk_cursor in = tk_json_span_inside(values[1], '[');
	     tk_json_span_next(&in, &item);)
		TK_PUSH(map->sources, {root ? root : "", tk_json_span_text(item, &map->texts)});
	for (struct tk_cursor in = tk_json_span_inside(values[2], '[');
	     tk_json_span_next(&in, &item);)
		TK_PUSH(map->names, tk_json_span_text(item, &map->texts));
	return read_mappings(map, section, mappings);
}

static struct tokay_error *read_sections(struct tk_source_map *map, struct tk_cursor list)
{
	for (struct tk_cursor item; tk_json_span_next(&list, &item);) {
		struct tk_cursor parts[2], offset[2];
		if (!tk_json_span_members(item, (const char *[]){"offset", "map"}, 2, parts) ||
		    !tk_json_span_members(parts[0], (const char *[]){"line", "column"}, 2, offset))
			return tk_error_at(&item, "a section has no \"offset\"");
		TK_TRY(read_section(map, parts[1],
				    (struct section){tk_json_span_count(offset[0]),
						     tk_json_span_count(offset[1])}));
	}
	return NULL;
}

TK_INLINE uint64_t place_of(const struct segment *segment)
{
	return (uint64_t)segment->line << 32 | segment->column;
}

static int compare_segments(const void *a, const void *b)
{
	return (place_of(a) > place_of(b)) - (place_of(a) < place_of(b));
}

struct tokay_error *tk_source_map_parse(const char *json, size_t size, const char *folder,
					struct tk_source_map **out)
{
	TK_AUTO(source_map) struct tk_source_map *map = TK_NEW(struct tk_source_map, 1);
	map->folder = tk_arena_strndup(&map->texts, folder, strlen(folder));
	// A byte order mark may come first, or a line that keeps a browser from running the file.
	struct tk_cursor in = tk_cursor_over(json, size), sections;
	const char *start = size ? memchr(json, '{', TK_MIN(size, (size_t)64)) : NULL;
	tk_cursor_bytes(&in, start ? (size_t)(start - json) : 0);
	bool is_index = tk_json_span_members(in, (const char *[]){"sections"}, 1, &sections) &&
			!sections.failed;
	TK_TRY(is_index ? read_sections(map, tk_json_span_inside(sections, '['))
			: read_section(map, in, (struct section){0}));

	struct segment *segments = map->segments.items;
	for (size_t i = 1; i < map->segments.count; i++) {
		if (compare_segments(&segments[i - 1], &segments[i]) > 0) {
			qsort(segments, map->segments.count, sizeof *segments, compare_segments);
			break;
		}
	}
	*out = TK_TAKE(map);
	return NULL;
}

// The segment that covers a place, or NULL.
static const struct segment *segment_at(const struct tk_source_map *map, uint32_t line,
					uint32_t column)
{
	if (!line || !column)
		return NULL;
	const struct segment *segments = map->segments.items;
	uint64_t place = place_of(&(struct segment){line - 1, column - 1});
	size_t after = TK_LOWER_BOUND(i, map->segments.count, place_of(&segments[i]) <= place);
	return after && segments[after - 1].line == line - 1 ? &segments[after - 1] : NULL;
}

struct tk_original_place tk_source_map_find(const struct tk_source_map *map, uint32_t line,
					    uint32_t column)
{
	const struct segment *segment = segment_at(map, line, column);
	if (!segment || segment->source == NONE || !map->sources.items[segment->source].url)
		return (struct tk_original_place){0};
	struct source *source = &map->sources.items[segment->source];
	if (!source->path) {
		size_t length = strlen(source->root);
		const char *slash = length && source->root[length - 1] != '/' ? "/" : "";
		TK_AUTO(free) char *url = tk_format("%s%s%s", source->root, slash, source->url);
		source->path = tk_source_map_path(map->folder, url);
	}
	return (struct tk_original_place){source->path, segment->source_line + 1,
					  segment->source_column + 1};
}

// A map names identifiers, not functions. So this looks for the identifier that gave the function
// its name, at each distance before the parameters at which a minifier would leave it.
const char *tk_source_map_function_name(const struct tk_source_map *map, const char *name,
					uint32_t line, uint32_t column)
{
	static const char *const gaps[] = {"",
					   "=",
					   " = ",
					   ": ",
					   "=function",
					   " = function",
					   ": function",
					   "=async function",
					   " = async function"};
	const char *word = name + strlen(name);
	while (word > name && word[-1] != '.' && word[-1] != ' ')
		word--;
	uint32_t length = 0;
	for (const char *at = word, *end = word + strlen(word); at < end;)
		length += tk_utf8_next(&at, end) > 0xffff ? 2 : 1;
	for (size_t i = 0; *name != '(' && i < TK_COUNT(gaps); i++) {
		uint32_t distance = length + (uint32_t)strlen(gaps[i]);
		const struct segment *segment =
			column > distance ? segment_at(map, line, column - distance) : NULL;
		if (segment && segment->column + 1 == column - distance)
			return segment->name == NONE ? NULL : map->names.items[segment->name];
	}
	return NULL;
}
