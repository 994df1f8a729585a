// Reads the central directories of the zip files that a process has open. Nothing in them is
// trusted.
#include "stacks/jars.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "base/prefix.h"
#include "base/text.h"
#include "base/units.h"
#include "process/clock.h"
#include "process/descriptors.h"

enum {
	MAX_CLASSES = 4 << 20,
	MAX_DIRECTORY_BYTES = 64 << 20,
	MAX_NESTED_JARS = 4096,
	// Listing descriptors may take about one part in so many of the time.
	SEARCH_BACK_OFF = 50,

	END_BYTES = 22,
	MAX_COMMENT_BYTES = 0xffff,
	ZIP64_END_BYTES = 56 + 20, // With its locator. They come just before the end record.
	LOCAL_HEADER_BYTES = 30,
	ENTRY_SIGNATURE = 0x02014b50,
};

// A zip file, or one that is stored uncompressed inside another.
struct archive {
	int fd;
	uint64_t start;
	uint64_t size;
	char *name;
};

typedef TK_ARRAY(struct archive) archive_list;

struct entry {
	struct tk_cursor name;
	bool is_compressed;
	uint32_t size;
	uint32_t header_offset;
};

void tk_jars_release(struct tk_jars *jars)
{
	for (size_t i = 0; i < jars->names.count; i++)
		free(jars->names.items[i]);
	free(jars->names.items);
	tk_map_release(&jars->jar_of_class);
	tk_map_release(&jars->files_read);
	*jars = (struct tk_jars){0};
}

// NULL unless all of it is there.
static uint8_t *read_part(const struct archive *archive, uint64_t offset, size_t size)
{
	if (offset > archive->size || size > archive->size - offset)
		return NULL;
	TK_AUTO(free) uint8_t *bytes = tk_realloc(NULL, size + 1, 1);
	bool whole =
		pread(archive->fd, bytes, size, (off_t)(archive->start + offset)) == (ssize_t)size;
	return whole ? TK_TAKE(bytes) : NULL;
}

// NULL if there is none. A script may come before the zip data, so entries' offsets are from
// `*base`.
static uint8_t *read_directory(const struct archive *archive, size_t *size, uint64_t *base)
{
	size_t tail_size =
		TK_MIN(archive->size, (uint64_t)MAX_COMMENT_BYTES + END_BYTES + ZIP64_END_BYTES);
	TK_AUTO(free) uint8_t *tail = read_part(archive, archive->size - tail_size, tail_size);
	for (size_t at = tail && tail_size >= END_BYTES ? tail_size - END_BYTES + 1 : 0; at--;) {
		if (memcmp(tail + at, "PK\5\6", 4) != 0)
			continue;
		struct tk_cursor end = tk_cursor_over(tail + at + 12, 8);
		*size = tk_cursor_u32(&end);
		if (at >= ZIP64_END_BYTES && !memcmp(tail + at - ZIP64_END_BYTES, "PK\6\6", 4))
			at -= ZIP64_END_BYTES;
		uint64_t offset = archive->size - tail_size + at - *size;
		*base = offset - tk_cursor_u32(&end);
		return *size <= MAX_DIRECTORY_BYTES ? read_part(archive, offset, *size) : NULL;
	}
	return NULL;
}

static bool next_entry(struct tk_cursor *in, struct entry *out)
{
	if (tk_cursor_u32(in) != ENTRY_SIGNATURE)
		return false;
	tk_cursor_bytes(in, 6); // Versions and flags.
	out->is_compressed = tk_cursor_u16(in);
	tk_cursor_bytes(in, 8); // Its time and checksum.
	out->size = tk_cursor_u32(in);
	tk_cursor_bytes(in, 4); // Its size when unpacked.
	size_t name_size = tk_cursor_u16(in), extra_size = tk_cursor_u16(in);
	size_t comment_size = tk_cursor_u16(in);
	tk_cursor_bytes(in, 8); // Its disk and attributes.
	out->header_offset = tk_cursor_u32(in);
	out->name = tk_cursor_take(in, name_size);
	tk_cursor_bytes(in, extra_size + comment_size);
	return !in->failed;
}

// Removes `ending` from the name, if it has it.
static bool cut_ending(char *name, const char *ending)
{
	size_t size = strlen(name), ending_size = strlen(ending);
	bool has = size > ending_size && !strcmp(name + size - ending_size, ending);
	if (has)
		name[size - ending_size] = 0;
	return has;
}

// Steps over the folder in which some archives keep their classes.
static const char *class_in(const char *path)
{
	const char *versioned = tk_after_prefix(path, "META-INF/versions/");
	if (versioned && strchr(versioned, '/'))
		return strchr(versioned, '/') + 1;
	return tk_after_prefix(path, "BOOT-INF/classes/")
		       ?: tk_after_prefix(path, "WEB-INF/classes/") ?: path;
}

static void add_nested(const struct archive *outer, uint64_t base, const struct entry *entry,
		       const char *path, archive_list *nested)
{
	uint64_t offset = base + entry->header_offset;
	TK_AUTO(free) uint8_t *header = read_part(outer, offset, LOCAL_HEADER_BYTES);
	if (!header)
		return;
	struct tk_cursor sizes = tk_cursor_over(header + LOCAL_HEADER_BYTES - 4, 4);
	offset += LOCAL_HEADER_BYTES + tk_cursor_u16(&sizes);
	offset += tk_cursor_u16(&sizes);
	// Entries that overlap could make a small file take long to read.
	const struct archive *last = nested->count ? &nested->items[nested->count - 1] : NULL;
	if (!last || outer->start + offset >= last->start + last->size)
		TK_PUSH(*nested, {outer->fd, outer->start + offset, entry->size,
				  tk_format("%s.jar", tk_base_name(path))});
}

// Takes its name. Unless `nested` is NULL, it gets the jars inside, as Spring Boot stores them.
static void read_archive(struct tk_jars *jars, struct archive archive, archive_list *nested)
{
	uint32_t index = (uint32_t)jars->names.count;
	TK_PUSH(jars->names, archive.name);
	size_t size;
	uint64_t base;
	TK_AUTO(free) uint8_t *directory = read_directory(&archive, &size, &base);
	if (!directory)
		return;
	struct tk_cursor in = tk_cursor_over(directory, size);
	for (struct entry entry;
	     jars->jar_of_class.entries.count < MAX_CLASSES && next_entry(&in, &entry);) {
		char path[PATH_MAX];
		size_t length = TK_MIN(tk_cursor_left(&entry.name), sizeof path - 1);
		*(char *)mempcpy(path, entry.name.at, length) = 0;
		if (cut_ending(path, ".class")) {
			const char *class = class_in(path);
			uint32_t *jar = tk_map_slot(&jars->jar_of_class,
						    tk_hash_bytes(class, strlen(class)));
			// Jars are opened in the order of the class path, where the first wins.
			*jar = TK_MIN(*jar, index);
		} else if (nested && nested->count < MAX_NESTED_JARS && !entry.is_compressed &&
			   cut_ending(path, ".jar")) {
			add_nested(&archive, base, &entry, path, nested);
		}
	}
}

static void read_descriptor(struct tk_jars *jars, int folder, const char *number, const char *path)
{
	TK_AUTO(free) char *name = tk_strdup(tk_base_name(path));
	struct stat status;
	// Opening a pipe or a device could block, or have an effect on the program.
	if (fstatat(folder, number, &status, 0) || !S_ISREG(status.st_mode))
		return;
	uint32_t *was_read =
		tk_map_slot(&jars->files_read, tk_hash_pair(status.st_dev, status.st_ino));
	if (*was_read != TK_NONE)
		return;
	*was_read = 0;
	TK_AUTO(close)
	int fd = openat(folder, number, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	archive_list nested = {0};
	read_archive(jars, (struct archive){fd, 0, (uint64_t)status.st_size, TK_TAKE(name)},
		     &nested);
	for (size_t i = 0; i < nested.count; i++)
		read_archive(jars, nested.items[i], NULL);
	free(nested.items);
}

static void read_open_jars(struct tk_jars *jars, pid_t pid)
{
	TK_AUTO(descriptors) struct tk_descriptors list = {pid, SIZE_MAX};
	while (tk_descriptors_next(&list)) {
		cut_ending(list.target, " (deleted)");
		const char *extension = strrchr(list.target, '.') ?: "";
		if (!strcmp(extension, ".jar") || !strcmp(extension, ".war"))
			read_descriptor(jars, dirfd(list.folder), list.name, list.target);
	}
	// Each descriptor takes about two microseconds.
	jars->next_search_ns = tk_read_clock_ns(CLOCK_MONOTONIC) +
			       (int64_t)list.count * 2 * TK_US * SEARCH_BACK_OFF;
}

// The JDK's classes are in no jar.
static bool is_of_jdk(const char *class)
{
	return tk_starts_with(class, "java/") || tk_starts_with(class, "jdk/") ||
	       tk_starts_with(class, "sun/") || tk_starts_with(class, "com/sun/tools/");
}

void tk_jars_complete(struct tk_jars *jars, pid_t pid, struct tk_profile *profile,
		      struct tk_func *func)
{
	TK_AUTO(free) char *class = tk_strdup(tk_string(profile, func->name));
	// A class that is made at run time, such as a lambda's, goes with the one that it is named
	// after.
	char *end = strstr(class, "$$Lambda") ?: strrchr(class, '.');
	if (!end)
		return;
	*end = 0;
	for (char *at = class; (at = strchr(at, '.'));)
		*at = '/';
	if (is_of_jdk(class))
		return;
	uint64_t key = tk_hash_bytes(class, strlen(class));
	if (tk_map_get(&jars->jar_of_class, key) == TK_NONE &&
	    tk_read_clock_ns(CLOCK_MONOTONIC) >= jars->next_search_ns)
		read_open_jars(jars, pid);
	uint32_t jar = tk_map_get(&jars->jar_of_class, key);
	if (jar != TK_NONE)
		func->library = tk_libraries_intern(
			&profile->libraries,
			(struct tk_library){.name = tk_intern(profile, jars->names.items[jar]),
					    .managed = true});
}
