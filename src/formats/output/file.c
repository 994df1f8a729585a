// Writes a file so that it appears whole or not at all.
//
// The file has no name until it is whole, so that nothing is left behind even if tokay is killed.
// Where the file system cannot do that, it has a temporary one.
#include "formats/output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "base/write.h"

enum {
	GZIP_LEVEL = 4,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	GZIP_MEMORY_LEVEL = 8,
	GZIP_STEP_BYTES = 64 << 10,
};

static struct tokay_error *write_gzip(struct tk_output *output, const void *data, size_t size,
				      int flush)
{
	z_stream *gzip = output->gzip;
	gzip->next_in = data;
	do {
		uInt step = (uInt)TK_MIN(size, (size_t)GZIP_STEP_BYTES);
		size -= step;
		gzip->avail_in = step;
		do {
			uint8_t packed[GZIP_STEP_BYTES];
			gzip->next_out = packed;
			gzip->avail_out = sizeof packed;
			deflate(gzip, flush);
			TK_TRY(tk_write_all(output->fd, packed, sizeof packed - gzip->avail_out));
		} while (!gzip->avail_out);
	} while (size);
	return NULL;
}

static struct tokay_error *drain(void *context, const void *data, size_t size)
{
	struct tk_output *output = context;
	return output->gzip ? write_gzip(output, data, size, Z_NO_FLUSH)
			    : tk_write_all(output->fd, data, size);
}

// Follows links, so that the file behind one is replaced and not the link.
static char *find_target(const char *path)
{
	char *resolved = realpath(path, NULL);
	return resolved ? resolved : tk_strdup(path);
}

static struct tokay_error *create_unfinished(struct tk_output *output, const struct stat *old)
{
	output->target = find_target(output->path);
	TK_AUTO(free)
	char *folder = tk_format("%.*s.", (int)(tk_base_name(output->target) - output->target),
				 output->target);
	uint64_t unique;
	if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) < 0)
		unique = (uint64_t)getpid();
	output->temporary = tk_format("%s/.tokay-%" PRIx64, folder, unique);

	// Giving a nameless file its name needs /proc.
	mode_t mode = old ? old->st_mode & 0777 : 0666;
	if (!access("/proc/self/fd", X_OK))
		output->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (output->fd < 0) {
		output->fd = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
		output->has_temporary_name = output->fd >= 0;
	}
	return output->fd < 0 ? tk_error_os(errno, output->path, "cannot create") : NULL;
}

// Opening these anew would lose their position, and replacing their file would leave the shell
// holding the old one. -1 for any other path.
static int inherited_descriptor(const char *path)
{
	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return STDOUT_FILENO;
	if (!strcmp(path, "/dev/stderr"))
		return STDERR_FILENO;
	int64_t fd;
	const char *number = tk_base_name(path);
	if (strncmp(path, "/dev/fd/", 8) != 0 && strncmp(path, "/proc/self/fd/", 14) != 0)
		return -1;
	TK_AUTO(error) struct tokay_error *error = tk_parse_integer(number, 0, INT_MAX, &fd);
	return error ? -1 : (int)fd;
}

static struct tokay_error *open_descriptor(struct tk_output *output)
{
	struct stat old;
	int inherited = inherited_descriptor(output->path);
	if (inherited >= 0)
		output->fd = fcntl(inherited, F_DUPFD_CLOEXEC, 0);
	else if (stat(output->path, &old))
		return errno == ENOENT && *output->path
			       ? create_unfinished(output, NULL)
			       : tk_error_os(errno, output->path, "cannot create");
	else if (!S_ISREG(old.st_mode))
		output->fd = open(output->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	else if (!access(output->path, W_OK))
		return create_unfinished(output, &old);
	return output->fd < 0 ? tk_error_os(errno, output->path, "cannot write") : NULL;
}

struct tokay_error *tk_output_open(const char *path, bool gzip, struct tk_output **out)
{
	TK_AUTO(output) struct tk_output *output = TK_NEW(struct tk_output, 1);
	*output = (struct tk_output){
		.buffer = {.sink = drain, .sink_context = output}, .path = path, .fd = -1};
	TK_TRY(open_descriptor(output));
	if (gzip) {
		output->gzip = TK_NEW(z_stream, 1);
		if (deflateInit2(output->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
				 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
			tk_out_of_memory();
	}
	*out = TK_TAKE(output);
	return NULL;
}

bool tk_output_is_terminal(const struct tk_output *output)
{
	return isatty(output->fd);
}

static struct tokay_error *commit(struct tk_output *output)
{
	TK_TRY(tk_buffer_flush(&output->buffer));
	if (output->gzip)
		TK_TRY(write_gzip(output, NULL, 0, Z_FINISH));
	if (!output->temporary)
		return NULL;
	// Some file systems report a full disk only now, and an older file is about to go.
	if (!output->skips_sync && fsync(output->fd) && errno != EINVAL)
		return tk_error_os(errno, NULL, "cannot write");

	TK_AUTO(free) char *nameless = tk_format("/proc/self/fd/%d", output->fd);
	if (!output->has_temporary_name &&
	    linkat(AT_FDCWD, nameless, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW))
		return tk_error_os(errno, NULL, "cannot create");
	output->has_temporary_name = rename(output->temporary, output->target) != 0;
	return output->has_temporary_name ? tk_error_os(errno, NULL, "cannot create") : NULL;
}

struct tokay_error *tk_output_commit(struct tk_output *output)
{
	return tk_error_in_file(commit(output),
				strcmp(output->path, "-") ? output->path : "standard output");
}

void tk_output_destroy(struct tk_output *output)
{
	if (!output)
		return;
	if (output->has_temporary_name)
		unlink(output->temporary);
	if (output->fd >= 0)
		close(output->fd);
	if (output->gzip)
		deflateEnd(output->gzip);
	free(output->gzip);
	free(output->temporary);
	free(output->target);
	tk_buffer_release(&output->buffer);
	free(output);
}
