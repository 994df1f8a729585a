// Opens the file that a recording goes to.
#include "record/flight/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/writer_lock.h"
#include "store/format.h"

struct tokay_error *tk_record_file_open(const char *path, struct tk_record_file *out)
{
	*out = (struct tk_record_file){.fd = -1};
	if (!path) {
		out->fd = memfd_create("tokay", MFD_CLOEXEC);
		return out->fd < 0 ? tk_error_os(errno, NULL, "cannot record to memory") : NULL;
	}
	if (!*path || !strcmp(path, "-"))
		return tk_error_usage(
			"the recording needs a file: standard output is the program's");
	struct stat status;
	// A file with no name, as /proc/self/fd may lead to, cannot be replaced either.
	if (!stat(path, &status) && (!S_ISREG(status.st_mode) || !status.st_nlink)) {
		out->path = tk_strdup(path);
		out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		// A link stays a link.
		if (!(out->path = realpath(path, NULL)))
			out->path = tk_strdup(path);
		TK_AUTO(free) char *temporary = tk_format("%s.XXXXXX", out->path);
		if ((out->fd = mkostemp(temporary, O_CLOEXEC)) >= 0)
			out->temporary_path = TK_TAKE(temporary);
	}
	if (out->fd < 0)
		return tk_error_os(errno, path, "cannot write");
	tk_take_writer_lock(out->fd);
	return NULL;
}

bool tk_is_other_than_recording(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return false;
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[TK_STORE_MAGIC_BYTES];
	return fd < 0 || read(fd, start, sizeof start) != sizeof start ||
	       memcmp(start, TK_STORE_MAGIC, sizeof start) != 0;
}

// An older recording makes way, but no other file does.
static char *name_for_old(const char *path)
{
	char *old = tk_format("%s.old", path);
	for (unsigned number = 2; tk_is_other_than_recording(old); number++) {
		free(old);
		old = tk_format("%s.old.%u", path, number);
	}
	return old;
}

struct tokay_error *tk_record_file_publish(struct tk_record_file *output)
{
	// Whatever fails from here on, the new recording stays under the name that it has.
	TK_AUTO(free) char *temporary = TK_TAKE(output->temporary_path);
	if (!temporary)
		return NULL;
	bool moves_other_file =
		!access(output->path, R_OK) && tk_is_other_than_recording(output->path);
	TK_AUTO(free) char *old = name_for_old(output->path);
	if ((!rename(output->path, old) || errno == ENOENT) && !rename(temporary, output->path)) {
		if (moves_other_file)
			tk_log(TK_LOG_WARNING, "%s was not a recording; it is now %s", output->path,
			       old);
		return NULL;
	}
	struct tokay_error *error =
		tk_error("%s: cannot move it to %s (%s), so the new recording is %s", output->path,
			 old, strerror(errno), temporary);
	free(output->path);
	output->path = TK_TAKE(temporary);
	return error;
}

struct tokay_error *tk_record_file_replace(struct tk_record_file *output,
					   struct tk_record_file *successor)
{
	struct stat status;
	if (!fstat(output->fd, &status))
		fchmod(successor->fd, status.st_mode & ACCESSPERMS);
	if ((successor->temporary_path && rename(successor->temporary_path, successor->path)) ||
	    dup3(successor->fd, output->fd, O_CLOEXEC) < 0)
		return tk_error_os(errno, NULL, "cannot replace it");
	free(TK_TAKE(successor->temporary_path));
	tk_record_file_release(successor);
	return NULL;
}

void tk_record_file_release(struct tk_record_file *output)
{
	if (output->temporary_path)
		unlink(output->temporary_path);
	tk_auto_close(&output->fd);
	free(output->temporary_path);
	free(output->path);
	*output = (struct tk_record_file){.fd = -1};
}
