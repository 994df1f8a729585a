// The files that hold unpacked sections.
#include "symbols/section_cache.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/runtime_folder.h"
#include "symbols/search.h"

enum {
	SMALLEST_BYTES = 128 << 10,
	LARGEST_BYTES = 16 << 20,
	TOTAL_BYTES = 64 << 20,
};

bool tk_section_cache_takes(const char *path, size_t size)
{
	return size >= SMALLEST_BYTES && size <= LARGEST_BYTES &&
	       !strncmp(path, TK_SYSTEM_DEBUG_DIR "/", strlen(TK_SYSTEM_DEBUG_DIR "/"));
}

static char *path_in(const char *folder, struct tk_cursor packed)
{
	return tk_format("%s/section-%016" PRIx64, folder,
			 tk_hash_bytes(packed.at, tk_cursor_left(&packed)));
}

void *tk_section_cache_map(struct tk_cursor packed, size_t size)
{
	TK_AUTO(free) char *folder = tk_runtime_folder();
	TK_AUTO(free) char *path = folder ? path_in(folder, packed) : NULL;
	TK_AUTO(close) int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || (size_t)status.st_size != size)
		return NULL;
	futimens(fd, NULL);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	return bytes == MAP_FAILED ? NULL : bytes;
}

// Returns whether there is room for `size` more. If not, it deletes the least recently used file.
static bool has_room_or_evicts(const char *folder, size_t size)
{
	TK_AUTO(free) char *pattern = tk_format("%s/section-*", folder);
	glob_t files = {0};
	glob(pattern, GLOB_NOSORT, NULL, &files);
	const char *oldest = NULL;
	time_t oldest_s = 0;
	struct stat status;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		if (stat(files.gl_pathv[i], &status))
			continue;
		size += (size_t)status.st_size;
		if (!oldest || status.st_mtime < oldest_s) {
			oldest = files.gl_pathv[i];
			oldest_s = status.st_mtime;
		}
	}
	bool has_room = size <= TOTAL_BYTES || !oldest || unlink(oldest);
	globfree(&files);
	return has_room;
}

void tk_section_cache_add(struct tk_cursor packed, const void *bytes, size_t size)
{
	TK_AUTO(free) char *folder = tk_runtime_folder();
	struct rlimit limit;
	if (!folder || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size)
		return;
	while (!has_room_or_evicts(folder, size))
		;
	// It gets its name only once it is whole.
	TK_AUTO(free) char *path = path_in(folder, packed);
	TK_AUTO(free) char *temporary = tk_format("%s.XXXXXX", path);
	TK_AUTO(close) int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd >= 0 && (write(fd, bytes, size) != (ssize_t)size || rename(temporary, path)))
		unlink(temporary);
}
