// Follows a perf map that is a file.
#include "record/names/perf_map_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "process/clock.h"
#include "process/proc_files.h"
#include "wire/perf_map.h"

// A file's times are those of the kernel's last tick.
#define COARSE_NS (10 * TK_MS)

enum {
	PIECE_BYTES = 256 << 10,
	MOST_PIECES = 256,
	START_TIME_FIELD = 22,
};

// In Unix time. A process that was attached to is older than the recording.
static int64_t process_start_ns(const struct tk_recording *recording,
				const struct tk_recorded_process *process)
{
	char text[1024];
	tk_read_process_file(process->pid, "stat", text, sizeof text);
	const char *field = strrchr(text, ')');
	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return recording->profile->start_unix_ns + tk_process_start_ns(recording, process);
	return tk_read_clock_ns(CLOCK_REALTIME) - tk_read_clock_ns(CLOCK_BOOTTIME) +
	       strtoll(field, NULL, 10) * (TK_SECOND / sysconf(_SC_CLK_TCK));
}

static bool is_trusted(uid_t owner, pid_t pid)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d", pid);
	struct stat status;
	return !owner || owner == geteuid() || (!stat(path, &status) && status.st_uid == owner);
}

void tk_perf_map_file_open(struct tk_perf_map_file *file, const struct tk_recording *recording,
			   const struct tk_recorded_process *process)
{
	TK_AUTO(free) char *root = tk_format("/proc/%d/root", process->pid);
	bool in_ours = access(root, X_OK) && process->pid == process->own_pid;
	TK_AUTO(free)
	char *path = tk_format("%s/tmp/perf-%d.map", in_ours ? "" : root, process->own_pid);
	struct stat named, opened;
	if (lstat(path, &named) || !S_ISREG(named.st_mode) ||
	    !is_trusted(named.st_uid, process->pid) ||
	    tk_timespec_ns(named.st_mtim) + COARSE_NS < process_start_ns(recording, process))
		return;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 && !fstat(fd, &opened) && opened.st_ino == named.st_ino)
		file->fd = fd;
	else
		tk_auto_close(&fd);
}

static void add_line(struct tk_jit_map *map, char *line, struct tk_arrival arrival)
{
	line[TK_MIN(strcspn(line, "\r"), (size_t)TK_CODE_LINE_BYTES)] = 0;
	uint64_t start, end;
	const char *name = tk_perf_map_parse(line, &start, &end);
	if (name)
		tk_jit_map_add(map, start, end, name, arrival);
}

bool tk_perf_map_file_read(struct tk_perf_map_file *file, const struct tk_recording *recording,
			   struct tk_jit_map *map)
{
	struct tk_arrival arrival = {.earliest_ns = file->read_ns};
	file->read_ns = tk_monotonic_ns() - recording->origin_ns;
	struct stat status;
	if (fstat(file->fd, &status) || status.st_size == file->offset)
		return false;
	if (status.st_size < file->offset)
		file->offset = 0;
	// Of the last line, the file's time tells more.
	int64_t now_ns = tk_monotonic_ns() - recording->origin_ns;
	int64_t written_ns =
		now_ns - (tk_read_clock_ns(CLOCK_REALTIME) - tk_timespec_ns(status.st_mtim));
	written_ns = TK_MIN(TK_MAX(written_ns, arrival.earliest_ns), now_ns);
	arrival.latest_ns = TK_MIN(written_ns + recording->tick_ns, now_ns);

	int64_t first_offset = file->offset;
	TK_AUTO(free) char *piece = tk_realloc(NULL, PIECE_BYTES, 1);
	for (int i = 0; i < MOST_PIECES; i++) {
		size_t wanted = (size_t)TK_MIN(status.st_size - file->offset, (int64_t)PIECE_BYTES);
		ssize_t size = pread(file->fd, piece, wanted, file->offset);
		char *line = piece, *limit = piece + TK_MAX(size, (ssize_t)0);
		for (char *end; (end = memchr(line, '\n', (size_t)(limit - line)));
		     line = end + 1) {
			*end = 0;
			if (file->offset + (end + 1 - piece) == status.st_size)
				arrival.earliest_ns = written_ns;
			add_line(map, line, arrival);
		}
		// A line as long as a piece is passed over, and a half-written one waited for.
		file->offset += line == piece && size == PIECE_BYTES ? size : line - piece;
		if (size < PIECE_BYTES)
			break;
	}
	return file->offset > first_offset;
}
