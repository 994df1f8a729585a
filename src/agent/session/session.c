// Makes the memory that a recording of this process shares, and hands it to the recorder.
#include "agent/session/session.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "agent/system/clock.h"
#include "wire/message.h"

static _Atomic bool never_recording;

struct tk_session tk_session = {.recording = &never_recording};
_Atomic bool tk_intercepting;
_Atomic bool tk_memory_may_be_shared;

static bool map_recording_flag(void)
{
	void *page = tk_session.recording == &never_recording ? tk_memory_map(TK_PAGE_BYTES) : NULL;
	if (page) {
		tk_syscall(SYS_madvise, page, TK_PAGE_BYTES, MADV_WIPEONFORK);
		tk_session.recording = page;
	}
	return tk_session.recording != &never_recording;
}

// Sets the numbers of slots and of the heap's levels, and returns the file's size. A file larger
// than RLIMIT_FSIZE would earn the program a SIGXFSZ.
static size_t lay_out_file(void)
{
	struct rlimit limit = {0};
	tk_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
	rlim_t room = limit.rlim_cur - TK_MIN(limit.rlim_cur, (rlim_t)tk_shared_bytes(0));
	uint32_t levels = tk_session.settings.records_memory ? TK_HEAP_LEVELS : 0;
	while (levels && tk_level_offset(levels) > room / 2)
		levels--;
	size_t heap_bytes = levels ? tk_level_offset(levels) : 0;
	tk_session.heap_levels = levels;
	tk_session.slot_count = (uint32_t)TK_MIN((room - heap_bytes) / sizeof(struct tk_slot),
						 (rlim_t)TK_MAX_SLOTS);
	return tk_shared_bytes(tk_session.slot_count) + heap_bytes;
}

void *tk_session_map(void *place, int fd, size_t offset, size_t size)
{
	bool locked = tk_memory_would_be_locked;
	long part = tk_syscall(SYS_mmap, place, size, locked ? PROT_NONE : PROT_READ | PROT_WRITE,
			       MAP_SHARED | (place ? MAP_FIXED : 0), fd, offset);
	if (part < 0)
		return NULL;
	if (locked) {
		tk_syscall(SYS_munlock, part, size);
		tk_syscall(SYS_mprotect, part, size, PROT_READ | PROT_WRITE);
	}
	tk_syscall(SYS_madvise, part, size, MADV_DONTDUMP);
	return (void *)part;
}

// The rings are mapped later, as they come to be used.
static bool map_shared(int fd)
{
	struct tk_shared *shared = tk_session_map(tk_session.shared, fd, 0, sizeof *shared);
	if (!shared)
		return false;
	tk_session.shared = shared;
	tk_session.number++;
	struct tk_slot *slot =
		tk_session_map(tk_session.first_slot, fd, tk_shared_bytes(0), TK_PAGE_BYTES);
	tk_session.first_slot = slot ? slot : tk_session.first_slot;
	return slot;
}

int tk_session_open(void)
{
	size_t bytes = lay_out_file();
	if (!tk_session.slot_count || getauxval(AT_PAGESZ) != TK_PAGE_BYTES ||
	    !map_recording_flag())
		return -1;
	int fd = (int)tk_syscall(SYS_memfd_create, "tokay", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -1;
	if (!tk_syscall(SYS_ftruncate, fd, bytes) &&
	    !tk_syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) &&
	    map_shared(fd))
		return fd;
	tk_syscall(SYS_close, fd);
	return -1;
}

// When the loader was run as a command, /proc/self/exe is the loader.
const char *tk_session_program_path(void)
{
	bool through_loader = !getauxval(AT_BASE) && tk_session.argv;
	return through_loader ? tk_session.argv[0] : "/proc/self/exe";
}

// Yama lets only a process's ancestors read its waits, and the recorder is none to an orphan or to
// a program that started it. The permission lasts through exec, as would one that the program gave.
static void let_recorder_read(const struct tk_settings *settings)
{
	struct stat pids = {0};
	if (!settings->previous_image &&
	    !tk_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pids, 0) &&
	    pids.st_ino == settings->pid_namespace)
		tk_syscall(SYS_prctl, PR_SET_PTRACER, settings->recorder_pid);
}

static bool send_hello(const int fds[TK_FD_COUNT], enum tk_obstacle obstacle)
{
	struct tk_message message = {
		.kind = fds[TK_FD_SHARED] >= 0 ? TK_MESSAGE_HELLO : TK_MESSAGE_UNSAMPLED,
		.time_ns = tk_now_ns(),
		.previous_image = tk_session.settings.previous_image,
		.pid = tk_session.pid,
		.parent_pid = (pid_t)tk_syscall(SYS_getppid),
		.from_other_thread =
			tk_session.settings.previous_image && tk_session.settings.from_other_thread,
	};
	message.image = tk_session.image = message.time_ns << 16 ^ (uint64_t)tk_session.pid;
	tk_message_set_command(&message, tk_session.argv);
	if (message.kind == TK_MESSAGE_HELLO) {
		tk_syscall(SYS_getcwd, message.path, sizeof message.path);
	} else {
		message.obstacle = obstacle;
		tk_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", message.path,
			   sizeof message.path - 1);
	}
	return tk_message_send(&tk_session.settings, &message, fds);
}

bool tk_session_announce(int *fds, enum tk_obstacle obstacle)
{
	if (fds[TK_FD_SHARED] >= 0)
		fds[TK_FD_PROGRAM] =
			(int)TK_MAX(tk_syscall(SYS_openat, AT_FDCWD, tk_session_program_path(),
					       O_RDONLY | O_CLOEXEC),
				    -1L);
	tk_session.follows_exec = send_hello(fds, obstacle);
	if (!tk_session.follows_exec || fds[TK_FD_SHARED] < 0)
		return false;
	let_recorder_read(&tk_session.settings);
	tk_session.has_perf_timer = fds[TK_FD_PERF] >= 0;
	atomic_store(tk_session.recording, true);
	return true;
}
