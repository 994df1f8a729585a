// Holds each binary's file once, and copies those that may be overwritten.
#include "process/binary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/prefix.h"
#include "process/clock.h"
#include "process/seccomp.h"
#include "symbols/elf_file.h"

// A file this new is being built or unpacked, so it is the likeliest to be written again.
#define NEW_FILE_NS (60 * TK_SECOND)

// Copying takes about a millisecond for each megabyte.
enum {
	MOST_COPIED_BYTES = 256 << 20,
	LARGEST_NEW_COPY = 64 << 20,
	LARGEST_OLD_COPY = 4 << 20,
	MANY_FILES = 512,
};

// Descriptors and memory belong to the whole process, and so does this list.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TK_ARRAY(struct tk_binary_file *) files;
static off_t copied_bytes;

void tk_trim_deleted(char *path)
{
	static const char deleted[] = " (deleted)";
	size_t length = strlen(path), suffix = sizeof deleted - 1;
	if (length > suffix && !strcmp(path + length - suffix, deleted))
		path[length - suffix] = 0;
}

char *tk_read_file_link(const char *format, ...)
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

static uint64_t version_of(const struct stat *state)
{
	uint64_t hash = tk_hash_add(tk_hash_add(state->st_dev, state->st_ino), state->st_size);
	return tk_hash_add(hash, (uint64_t)tk_timespec_ns(state->st_mtim));
}

static struct tk_binary_file *create(struct tk_binary_file fields)
{
	struct tk_binary_file *file = TK_NEW(struct tk_binary_file, 1);
	*file = fields;
	file->references = 1;
	pthread_mutex_lock(&lock);
	TK_PUSH(files, file);
	copied_bytes += file->status == TK_FILE_COPIED ? file->state.st_size : 0;
	pthread_mutex_unlock(&lock);
	return file;
}

static struct tk_binary_file *share_same(const struct stat *state)
{
	struct tk_binary_file *same = NULL;
	pthread_mutex_lock(&lock);
	for (size_t i = files.count; i-- && !same;) {
		struct tk_binary_file *file = files.items[i];
		if (file->status <= TK_FILE_COPIED && tk_same_file_state(&file->state, state) &&
		    tk_timespec_ns(file->state.st_ctim) == tk_timespec_ns(state->st_ctim)) {
			same = file;
			same->references++;
		}
	}
	pthread_mutex_unlock(&lock);
	return same;
}

bool tk_is_system_path(const char *path)
{
	static const char *const folders[] = {"/usr/",  "/lib/",       "/lib64/", "/bin/",
					      "/sbin/", "/nix/store/", "/snap/"};
	for (size_t i = 0; i < TK_COUNT(folders); i++)
		if (tk_starts_with(path, folders[i]))
			return !tk_starts_with(path, "/usr/src/");
	return false;
}

static bool is_worth_copying(const struct tk_binary_file *file)
{
	bool is_new = tk_read_clock_ns(CLOCK_REALTIME) - tk_timespec_ns(file->state.st_ctim) <
		      NEW_FILE_NS;
	if (!is_new && file->path && tk_is_system_path(file->path))
		return false;
	pthread_mutex_lock(&lock);
	bool fits = copied_bytes + file->state.st_size <= MOST_COPIED_BYTES;
	pthread_mutex_unlock(&lock);
	// Growing the copy past `ulimit -f` would kill tokay with SIGXFSZ.
	struct rlimit limit;
	return fits && file->state.st_size <= (is_new ? LARGEST_NEW_COPY : LARGEST_OLD_COPY) &&
	       !getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)file->state.st_size < limit.rlim_cur;
}

// If the copy fails, or the file changes meanwhile, the file itself is kept.
static void replace_by_copy(struct tk_binary_file *file)
{
	TK_AUTO(close)
	int copy = (int)tk_optional_syscall(SYS_memfd_create, "tokay-binary", MFD_CLOEXEC);
	for (off_t offset = 0; offset < file->state.st_size;)
		if (sendfile(copy, file->fd, &offset, (size_t)(file->state.st_size - offset)) <= 0)
			return;
	if (tk_binary_file_is_intact(file) && dup3(copy, file->fd, O_CLOEXEC) >= 0)
		file->status = TK_FILE_COPIED;
}

static struct tk_binary_file *hold(int fd, bool may_copy)
{
	struct tk_binary_file file = {.status = TK_FILE_OPEN, .fd = fd};
	bool regular = fd >= 0 && !fstat(fd, &file.state) && S_ISREG(file.state.st_mode);
	struct tk_binary_file *same = regular ? share_same(&file.state) : NULL;
	if (!regular || same) {
		tk_auto_close(&fd);
		return same;
	}
	file.path = tk_read_file_link("/proc/self/fd/%d", fd);
	file.version = version_of(&file.state);
	if (may_copy && is_worth_copying(&file))
		replace_by_copy(&file);
	return create(file);
}

struct tk_binary_file *tk_binary_file_adopt(int fd)
{
	return hold(fd, false);
}

struct tk_binary_file *tk_binary_file_preserve(int fd)
{
	return hold(fd, true);
}

struct tk_binary_file *tk_binary_file_stand_in(enum tk_file_status status, int fd, uint64_t version)
{
	return create((struct tk_binary_file){.status = status, .fd = fd, .version = version});
}

// Devices are not compared: on overlayfs and btrfs, stat and the maps file give different ones.
struct tk_binary_file *tk_binary_file_open(const char *path, uint64_t inode)
{
	// Opening a pipe or a device can block, or do things.
	struct stat state;
	if (stat(path, &state) || !S_ISREG(state.st_mode) || (inode && state.st_ino != inode))
		return NULL;
	struct tk_binary_file *same = share_same(&state);
	if (same)
		return same;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 || (errno != EMFILE && errno != ENFILE))
		return tk_binary_file_preserve(fd);
	return create((struct tk_binary_file){TK_FILE_NO_DESCRIPTOR, -1, realpath(path, NULL),
					      state, version_of(&state)});
}

struct tk_binary_file *tk_binary_file_share(struct tk_binary_file *file)
{
	pthread_mutex_lock(&lock);
	if (file)
		file->references++;
	pthread_mutex_unlock(&lock);
	return file;
}

void tk_binary_file_destroy(struct tk_binary_file *file)
{
	if (!file)
		return;
	pthread_mutex_lock(&lock);
	if (!--file->references) {
		size_t row = files.count - 1;
		while (files.items[row] != file)
			row--;
		files.items[row] = files.items[--files.count];
		copied_bytes -= file->status == TK_FILE_COPIED ? file->state.st_size : 0;
		tk_auto_close(&file->fd);
		free(file->path);
		free(file);
	}
	pthread_mutex_unlock(&lock);
}

bool tk_binary_file_is_intact(const struct tk_binary_file *file)
{
	struct stat now;
	return file && (file->status == TK_FILE_COPIED ||
			(file->status == TK_FILE_OPEN && !fstat(file->fd, &now) &&
			 tk_same_file_state(&now, &file->state)));
}

// A time in the future comes from another machine's clock, and says nothing.
static bool is_since(struct timespec stamp, uint64_t time_ns)
{
	int64_t age_ns = tk_read_clock_ns(CLOCK_REALTIME) - tk_timespec_ns(stamp);
	return age_ns >= 0 && age_ns < tk_monotonic_ns() - (int64_t)time_ns - TK_MS;
}

bool tk_binary_file_changed_since(const struct tk_binary_file *file, uint64_t time_ns,
				  bool has_build_id)
{
	// Deleting a file changes its inode too.
	return is_since(file->state.st_mtim, time_ns) ||
	       (!has_build_id && file->state.st_nlink && is_since(file->state.st_ctim, time_ns));
}

size_t tk_binary_files_allowance(size_t wanted)
{
	struct rlimit limit = {RLIM_INFINITY};
	getrlimit(RLIMIT_NOFILE, &limit);
	// What is wanted suits the usual limit of 1,024.
	return TK_MAX(wanted * TK_MIN(limit.rlim_cur, (rlim_t)1024) / 1024, (size_t)1);
}

bool tk_binary_files_are_crowded(void)
{
	size_t most = tk_binary_files_allowance(MANY_FILES);
	pthread_mutex_lock(&lock);
	bool crowded = files.count > most || copied_bytes > MOST_COPIED_BYTES - LARGEST_NEW_COPY;
	pthread_mutex_unlock(&lock);
	return crowded;
}
