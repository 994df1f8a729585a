// Opens, writes and names the file that a recording goes to.
#include "record/output/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "base/write.h"
#include "base/writer_lock.h"
#include "process/clock.h"
#include "record/system/limits.h"
#include "store/format.h"

// The program may delete the working directory, and make another of its name.
static char *make_absolute(const char *path)
{
	TK_AUTO(free) char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
	return folder && !access(folder, X_OK) ? tk_format("%s/%s", folder, path) : tk_strdup(path);
}

struct tokay_error *tk_record_file_open(const char *path, struct tk_record_file *out)
{
	*out = TK_NO_RECORD_FILE;
	if (!path) {
		out->fd = memfd_create("tokay", MFD_CLOEXEC);
		return out->fd < 0 ? tk_error_os(errno, NULL, "cannot record to memory") : NULL;
	}
	if (!*path || !strcmp(path, "-"))
		return tk_error_usage(
			"the recording needs a file: standard output is the program's");
	out->shown_path = tk_strdup(path);
	clock_gettime(CLOCK_REALTIME, &out->opened);
	struct stat status;
	// A file with no name, as /proc/self/fd may lead to, cannot be replaced either.
	if (!stat(path, &status) && (!S_ISREG(status.st_mode) || !status.st_nlink)) {
		out->path = tk_strdup(path);
		out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		// If the path is a symbolic link, its target is replaced.
		if (!(out->path = realpath(path, NULL)))
			out->path = make_absolute(path);
		out->is_named_file = true;
		TK_AUTO(free) char *temporary = tk_format("%s.XXXXXX", out->path);
		if ((out->fd = mkostemp(temporary, O_CLOEXEC)) >= 0)
			out->temporary_path = TK_TAKE(temporary);
	}
	if (out->fd < 0)
		return tk_error_os(errno, path, "cannot write");
	tk_take_writer_lock(out->fd);
	return NULL;
}

void tk_record_file_protect(struct tk_record_file *output)
{
	if (!output->is_named_file || !tk_spare_descriptors())
		return;
	TK_AUTO(free) char *temporary = tk_format("%s.XXXXXX", output->path);
	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return;
	unlink(temporary);
	// If it is truncated between a check and a write, its size then shows that.
	fcntl(output->fd, F_SETFL, O_APPEND);
	output->mirror_fd = output->fd;
	output->fd = fd;
}

static int named_fd(const struct tk_record_file *output)
{
	return output->mirror_fd >= 0 ? output->mirror_fd : output->fd;
}

static off_t size_of(int fd)
{
	struct stat status;
	return fstat(fd, &status) ? -1 : status.st_size;
}

static bool is_disturbed(struct tk_record_file *output)
{
	output->was_disturbed |= output->is_named_file &&
				 size_of(named_fd(output)) != lseek(output->fd, 0, SEEK_CUR);
	return output->was_disturbed;
}

struct tokay_error *tk_record_file_write(struct tk_record_file *output, const void *data,
					 size_t size)
{
	if (is_disturbed(output) && output->mirror_fd < 0)
		return tk_error("something else has written to it");
	if (!output->was_disturbed && output->mirror_fd >= 0)
		TK_TRY(tk_write_all(output->mirror_fd, data, size));
	return tk_write_all(output->fd, data, size);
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

static bool exists(const char *path)
{
	return !lstat(path, &(struct stat){0});
}

// FILE.old, or a numbered name if what is there must be kept.
static char *name_for_old(const char *path, bool (*is_kept)(const char *path))
{
	char *old = tk_format("%s.old", path);
	for (unsigned number = 2; is_kept(old); number++) {
		free(old);
		old = tk_format("%s.old.%u", path, number);
	}
	return old;
}

static bool is_at(int fd, const char *path)
{
	struct stat own, named;
	return !fstat(fd, &own) && !stat(path, &named) && own.st_dev == named.st_dev &&
	       own.st_ino == named.st_ino;
}

bool tk_record_file_is_at(const struct tk_record_file *output, const char *path)
{
	return is_at(named_fd(output), path);
}

// Whether another tokay is recording to the file, or has since `output` was opened. If not, `fd`
// now has the file's lock, so that no other tokay moves it too.
static bool overlaps(int fd, const char *path, const struct tk_record_file *output)
{
	struct stat status;
	tk_take_writer_lock(fd);
	if (tk_has_writer_lock(fd))
		return true;
	if (fstat(fd, &status) || tk_is_other_than_recording(path))
		return false;
	int64_t written_ns = tk_timespec_ns(status.st_mtim);
	return written_ns > tk_timespec_ns(output->opened) &&
	       written_ns <= tk_read_clock_ns(CLOCK_REALTIME);
}

static int rename_if_free(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	// Some file systems cannot refuse to replace, and gVisor's overlay refuses a name that was
	// renamed away. A tokay that loses its name here writes its file again at its end.
	if (errno != EINVAL && errno != EEXIST)
		return errno;
	if (exists(to))
		return EEXIST;
	return rename(from, to) ? errno : 0;
}

// Returns 0, EEXIST if the name is another recording's, or why it failed.
static int take_name(const struct tk_record_file *output, const char *temporary, const char *path)
{
	int failure = rename_if_free(temporary, path);
	if (failure != EEXIST)
		return failure;
	TK_AUTO(close)
	int fd = open(path, (access(path, W_OK) ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0 && (overlaps(fd, path, output) || !is_at(fd, path)))
		return EEXIST;
	bool moves_other_file = fd >= 0 && tk_is_other_than_recording(path);
	TK_AUTO(free) char *old = name_for_old(path, tk_is_other_than_recording);
	if (rename(path, old) && errno != ENOENT)
		return errno;
	if (moves_other_file)
		tk_log(TK_LOG_WARNING, "%s was not a recording; it is now %s", path, old);
	return rename_if_free(temporary, path);
}

// "profile.tokay" becomes "profile-2.tokay".
static char *with_number(const char *path, unsigned number)
{
	const char *dot = strrchr(tk_base_name(path), '.');
	dot = dot && dot > tk_base_name(path) ? dot : path + strlen(path);
	return tk_format("%.*s-%u%s", (int)(dot - path), path, number, dot);
}

// Takes `path`.
static void note_other_name(struct tk_record_file *output, char *path)
{
	const char *shown = output->shown_path, *name = tk_base_name(shown);
	// Through a link, the file is in another folder.
	bool is_beside = !strcmp(name, tk_base_name(output->path));
	char *shown_path =
		is_beside ? tk_format("%.*s%s", (int)(name - shown), shown, tk_base_name(path))
			  : tk_strdup(path);
	free(output->shown_path);
	free(output->path);
	output->shown_path = shown_path;
	output->path = path;
}

struct tokay_error *tk_record_file_publish(struct tk_record_file *output)
{
	// Whatever fails from here on, the new recording stays under the name that it has.
	TK_AUTO(free) char *temporary = TK_TAKE(output->temporary_path);
	int failure = temporary ? take_name(output, temporary, output->path) : 0;
	for (unsigned number = 2; failure == EEXIST; number++) {
		TK_AUTO(free) char *path = with_number(output->path, number);
		if ((failure = take_name(output, temporary, path)))
			continue;
		tk_log(TK_LOG_WARNING,
		       "another tokay has just recorded to %s, so this recording is %s",
		       output->shown_path, tk_base_name(path));
		note_other_name(output, TK_TAKE(path));
	}
	// The program has deleted it already. See tk_record_file_restore().
	if (!failure || !tk_record_file_is_at(output, temporary))
		return NULL;
	struct tokay_error *error =
		tk_error("%s: cannot move it aside (%s), so the new recording is %s",
			 output->shown_path, strerror(failure), temporary);
	note_other_name(output, TK_TAKE(temporary));
	return error;
}

static void make_folders_of(const char *path)
{
	TK_AUTO(free) char *folder = tk_strdup(path);
	for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(folder, 0777);
	}
}

static struct tokay_error *copy_whole(int from, const struct tk_record_file *to)
{
	ssize_t sent;
	for (off_t offset = 0; (sent = sendfile(to->fd, from, &offset, INT32_MAX)) > 0;)
		continue;
	return sent ? tk_error_os(errno, to->path,
				  "it was deleted or changed, and cannot be written again")
		    : NULL;
}

// Whether the named file holds the recording's first bytes, or all of them, and nothing else.
static bool has_only_own_bytes(const struct tk_record_file *output)
{
	char mirrored[16 << 10], own[sizeof mirrored];
	ssize_t size = 0;
	for (off_t offset = 0; output->mirror_fd >= 0; offset += size) {
		if ((size = pread(output->mirror_fd, mirrored, sizeof mirrored, offset)) <= 0)
			break;
		if (pread(output->fd, own, (size_t)size, offset) != size ||
		    memcmp(mirrored, own, (size_t)size) != 0)
			return false;
	}
	return !size;
}

static void keep_programs_file(const struct tk_record_file *output)
{
	TK_AUTO(free) char *old = name_for_old(output->path, exists);
	if (!rename(output->path, old))
		tk_log(TK_LOG_WARNING,
		       "%s is the recording; what the program wrote there is now %s",
		       output->shown_path, tk_base_name(old));
}

// Gives `output` the mirror `fd`, which it takes.
static void change_mirror(struct tk_record_file *output, int *fd)
{
	tk_auto_close(&output->mirror_fd);
	output->mirror_fd = *fd;
	*fd = -1;
}

struct tokay_error *tk_record_file_restore(struct tk_record_file *output)
{
	if (!output->is_named_file || output->temporary_path)
		return NULL;
	bool has_name = tk_record_file_is_at(output, output->path);
	bool is_own = has_name && has_only_own_bytes(output);
	if (is_own && size_of(named_fd(output)) == size_of(output->fd))
		return NULL;

	make_folders_of(output->path);
	TK_AUTO(record_file) struct tk_record_file again = TK_NO_RECORD_FILE;
	TK_TRY(tk_record_file_open(output->path, &again));
	TK_TRY(copy_whole(output->fd, &again));
	change_mirror(output, &again.fd);
	free(output->path);
	output->path = TK_TAKE(again.path);
	output->temporary_path = TK_TAKE(again.temporary_path);
	if (is_own)
		unlink(output->path);
	else if (has_name || tk_is_other_than_recording(output->path))
		keep_programs_file(output);
	return tk_record_file_publish(output);
}

struct tokay_error *tk_record_file_replace(struct tk_record_file *output,
					   struct tk_record_file *successor)
{
	struct stat status;
	if (!fstat(named_fd(output), &status))
		fchmod(named_fd(successor), status.st_mode & ACCESSPERMS);
	bool takes_name = successor->temporary_path && !is_disturbed(output) &&
			  (tk_record_file_is_at(output, output->path) || !exists(output->path));
	if ((takes_name && rename(successor->temporary_path, successor->path)) ||
	    dup3(successor->fd, output->fd, O_CLOEXEC) < 0)
		return tk_error_os(errno, NULL, "cannot replace it");
	if (takes_name) {
		free(TK_TAKE(successor->temporary_path));
		change_mirror(output, &successor->mirror_fd);
	}
	tk_record_file_release(successor);
	return NULL;
}

void tk_record_file_release(struct tk_record_file *output)
{
	if (output->temporary_path)
		unlink(output->temporary_path);
	tk_auto_close(&output->fd);
	tk_auto_close(&output->mirror_fd);
	free(output->temporary_path);
	free(output->shown_path);
	free(output->path);
	*output = TK_NO_RECORD_FILE;
}
