// Finds the file behind each module that an agent reports.
#include "record/inside/libraries.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/text.h"
#include "process/clock.h"
#include "process/mappings.h"
#include "symbols/build_id.h"

enum {
	// Programs that are run again and again need not have their debug files read each time.
	RECENT_LIBRARIES = 64,
};

static int open_regular(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

// Returns NULL if there is no such link.
TK_PRINTF(1, 2) static char *read_link(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	TK_AUTO(free) char *link = tk_vformat(format, args);
	va_end(args);
	char target[PATH_MAX];
	ssize_t length = readlink(link, target, sizeof target);
	if (length <= 0)
		return NULL;
	char *path = tk_strndup(target, (size_t)length);
	tk_trim_deleted(path);
	return path;
}

// The loader's name for a library means something only in the process: it may be relative to where
// that is, or lie under its root, or name one of its descriptors.
static int open_library(const struct tk_image *image, const char *name, char **path)
{
	pid_t pid = image->process->pid;
	static const char own[] = "/proc/self/";
	TK_AUTO(free)
	char *inside =
		!strncmp(name, own, strlen(own))
			? tk_format("/proc/%d/%s", pid, name + strlen(own))
			: tk_format("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
	*path = *name == '/' ? tk_strdup(name) : tk_format("%s/%s", image->folder, name);
	int fd = image->process->gone ? -1 : open_regular(inside);
	if (fd < 0 && strncmp(name, own, strlen(own)) != 0)
		fd = open_regular(*path);
	return fd;
}

// Without a build id, only its age tells that it is still the file that was loaded.
static bool changed_since(const struct tk_recording *recording, int fd, uint64_t monotonic_ns)
{
	struct stat status;
	int64_t unix_ns =
		recording->profile->start_unix_ns + tk_recording_time(recording, monotonic_ns);
	return fstat(fd, &status) || tk_timespec_ns(status.st_ctim) > unix_ns;
}

tk_library_id tk_library_of_file(struct tk_recording *recording, const char *path,
				 const char *build_id, int fd)
{
	struct tk_profile *profile = recording->profile;
	TK_AUTO(free) char *real_path = fd < 0 ? NULL : read_link("/proc/self/fd/%d", fd);
	if (real_path && strcmp(path, TK_VDSO_NAME) != 0)
		path = real_path;
	struct tk_library library = {
		.name = tk_intern(profile, tk_base_name(path)),
		.path = tk_intern(profile, path),
		.build_id = tk_intern(profile, build_id),
	};

	uint64_t key = tk_hash_add(tk_hash_bytes(tk_base_name(path), strlen(tk_base_name(path))),
				   tk_hash_bytes(build_id, strlen(build_id)));
	struct stat status;
	if (!*build_id && fd >= 0 && !fstat(fd, &status)) {
		key = tk_hash_add(tk_hash_add(key, status.st_dev), status.st_ino);
		key = tk_hash_add(key, (uint64_t)tk_timespec_ns(status.st_mtim));
	}
	uint32_t *row = tk_map_slot(&recording->libraries, key);
	if (*row == TK_NONE)
		*row = tk_libraries_add(&profile->libraries, library).i;
	// A file that cannot be told from another of its name must not be looked for by its path.
	if (fd >= 0 || *build_id)
		tk_namer_add_library(recording->namer, profile, (tk_library_id){*row}, fd);
	return (tk_library_id){*row};
}

tk_library_id tk_library_of_module(struct tk_recording *recording, const struct tk_image *image,
				   uint32_t module)
{
	if (module >= TK_MAX_MODULES)
		return TK_NO_LIBRARY;
	struct tk_shared_module row;
	memcpy(&row, &image->shared->modules[module], sizeof row);
	if (!row.kind || row.path_size > PATH_MAX || row.build_id_size > sizeof row.build_id ||
	    row.path_offset > TK_PATH_POOL_BYTES - row.path_size)
		return TK_NO_LIBRARY;
	TK_AUTO(free) char *build_id = tk_build_id_text(row.build_id, row.build_id_size);

	if (row.kind == TK_MODULE_VDSO)
		return tk_library_of_file(recording, TK_VDSO_NAME, build_id, tk_copy_vdso());
	if (row.kind == TK_MODULE_PROGRAM) {
		const char *name = tk_string(recording->profile,
					     tk_process_row(recording, image->process)->name);
		return tk_library_of_file(recording, name, build_id,
					  fcntl(image->program_fd, F_DUPFD_CLOEXEC, 0));
	}
	TK_AUTO(free)
	char *name = tk_strndup(image->shared->paths + row.path_offset, row.path_size);
	TK_AUTO(free) char *path = NULL;
	int fd = open_library(image, name, &path);
	if (fd >= 0 && !*build_id && changed_since(recording, fd, row.seen_ns)) {
		close(fd);
		fd = -1;
	}
	return tk_library_of_file(recording, path, build_id, fd);
}

void tk_libraries_carry(struct tk_recording *recording, struct tk_copier *carry)
{
	uint32_t count = (uint32_t)carry->from->libraries.rows.count;
	for (uint32_t row = count - TK_MIN(count, (uint32_t)RECENT_LIBRARIES); row < count; row++)
		tk_copy_library(carry, (tk_library_id){row});

	TK_AUTO(map) struct tk_map old = recording->libraries;
	recording->libraries = (struct tk_map){0};
	for (size_t i = 0; i < old.entries.count; i++) {
		struct tk_map_entry entry = old.entries.items[i];
		if (carry->libraries[entry.value])
			*tk_map_slot(&recording->libraries, entry.key) =
				carry->libraries[entry.value] - 1;
	}
}
