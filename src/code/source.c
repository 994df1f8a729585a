// Finds and reads a source file.
#include "code/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/prefix.h"
#include "symbols/source_map.h"

enum {
	MAX_SOURCE_BYTES = 256 << 20
};

static bool read_file(const char *path, struct tk_source_file *out)
{
	// A profile may name any path, and opening a pipe or a device can block or have side
	// effects.
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_BYTES)
		return false;
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	TK_AUTO(free) char *bytes = tk_realloc(NULL, (size_t)status.st_size + 1, 1);
	ssize_t size = read(fd, bytes, (size_t)status.st_size);
	if (size < 0)
		return false;
	*out = (struct tk_source_file){
		.path = tk_strdup(path),
		.bytes = TK_TAKE(bytes),
		.size = (size_t)size,
		.modified_unix_ns = tk_modified_unix_ns(&status),
	};
	return true;
}

static bool is_inside(const char *path, const char *folder)
{
	size_t length = strlen(folder);
	return !strncmp(path, folder, length) && (path[length] == '/' || length == 1);
}

static bool read_under(const char *dir, const char *path, bool confined, struct tk_source_file *out)
{
	TK_AUTO(free) char *folder = realpath(dir, NULL);
	for (const char *ending = path; folder && ending; ending = strchr(ending + 1, '/')) {
		TK_AUTO(free) char *joined = tk_format("%s/%s", folder, ending);
		TK_AUTO(free) char *real = realpath(joined, NULL);
		if (real && (!confined || is_inside(real, folder)) && read_file(real, out))
			return true;
	}
	return false;
}

bool tk_source_file_read(const char *path, const struct tk_source_options *options,
			 struct tk_source_file *out)
{
	// V8's profiles name files by URL.
	TK_AUTO(free)
	char *of_url = tk_starts_with(path, "file://") ? tk_source_map_path("", path) : NULL;
	path = of_url ? of_url : path;
	for (const char *const *dir = options->source_dirs; *path && dir && *dir; dir++)
		if (read_under(*dir, path, options->confined, out))
			return true;
	return !options->confined && read_file(path, out);
}

void tk_source_file_release(struct tk_source_file *file)
{
	free(file->path);
	free(file->bytes);
	*file = (struct tk_source_file){0};
}
