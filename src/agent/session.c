// Starts and stops a recording of this process: its shared memory, its perf event, and the message
// that hands them to the recorder.
#include "agent/session.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/signals/signals.h"
#include "agent/signals/tick.h"
#include "agent/thread.h"
#include "wire/message.h"
#include "wire/perf_timer.h"
#include "wire/program.h"

static _Atomic bool never_recording;

struct tk_session tk_session = {.recording = &never_recording};

bool tk_session_owns_process(void)
{
	return tk_call_is_forbidden(SYS_getpid) ? tk_recording()
						: tk_syscall(SYS_getpid) == tk_session.pid;
}

static bool map_gate(void)
{
	if (tk_session.recording != &never_recording)
		return true;
	if (getauxval(AT_PAGESZ) != TK_PAGE_BYTES)
		return false;
	void *page = mmap(NULL, TK_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	if (page == MAP_FAILED || madvise(page, TK_PAGE_BYTES, MADV_WIPEONFORK))
		return false;
	tk_session.recording = page;
	return true;
}

// A file larger than RLIMIT_FSIZE would earn the program a SIGXFSZ.
static uint32_t slots_allowed(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < tk_shared_bytes(1))
		return 0;
	rlim_t slots = (limit.rlim_cur - tk_shared_bytes(0)) / sizeof(struct tk_slot);
	return (uint32_t)TK_MIN(slots, (rlim_t)TK_MAX_SLOTS);
}

// Returns the memory's descriptor, or -1.
static int map_shared(void)
{
	tk_session.slot_count = slots_allowed();
	int fd =
		tk_session.slot_count ? memfd_create("tokay", MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;
	if (fd < 0)
		return -1;
	void *shared = MAP_FAILED;
	if (!ftruncate(fd, (off_t)tk_shared_bytes(tk_session.slot_count)) &&
	    !tk_syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		shared = mmap(tk_session.shared, tk_shared_bytes(0), PROT_READ | PROT_WRITE,
			      MAP_SHARED | (tk_session.shared ? MAP_FIXED : 0), fd, 0);
	if (shared == MAP_FAILED) {
		tk_syscall(SYS_close, fd);
		return -1;
	}
	madvise(shared, tk_shared_bytes(0), MADV_DONTDUMP);
	tk_session.shared = shared;
	tk_session.number++;
	return fd;
}

// The descriptor is long closed, since the program may close or count descriptors. mremap can map
// more of the same file, starting from a page that is mapped already.
struct tk_slot *tk_session_map_slot(uint32_t index, struct tk_slot *address,
				    struct tk_slot *previous)
{
	const size_t size = sizeof(struct tk_slot);
	char *anchor = (char *)(previous ? previous + 1 : tk_session.shared->slots) - TK_PAGE_BYTES;
	size_t before = TK_PAGE_BYTES + (previous ? 0 : index * size);
	long run = tk_syscall(SYS_mremap, anchor, 0, before + size, MREMAP_MAYMOVE);
	if (run < 0)
		return NULL;
	tk_syscall(SYS_munmap, run, before);
	long slot = run + (long)before;
	if (!address)
		return (struct tk_slot *)slot;
	if (tk_syscall(SYS_mremap, slot, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) >= 0)
		return address;
	tk_syscall(SYS_munmap, slot, size);
	return NULL;
}

static int open_for_reading(const char *path)
{
	return (int)TK_MAX(tk_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), -1L);
}

static bool is_traced(void)
{
	char status[512] = "";
	int fd = open_for_reading("/proc/self/status");
	tk_syscall(SYS_read, fd, status, sizeof status - 1);
	tk_syscall(SYS_close, fd);
	return tk_status_shows_debugger(status);
}

static int open_perf_timer(void)
{
	if (!tk_session.settings.perf_period_ns || is_traced() || tk_signals_trap_is_ignored())
		return -1;
	return tk_perf_timer_open(tk_session.settings.perf_period_ns);
}

// When the loader was run as a command, /proc/self/exe is the loader.
static int open_program(void)
{
	bool through_loader = !getauxval(AT_BASE) && tk_session.argv;
	return open_for_reading(through_loader ? tk_session.argv[0] : "/proc/self/exe");
}

// Yama lets only a process's ancestors read its waits, and the recorder is none to an orphan or to
// a program that started it. The permission lasts through exec, as would one that the program gave.
static void let_recorder_look(const struct tk_settings *settings)
{
	struct stat pids = {0};
	if (!settings->previous_image &&
	    !tk_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pids, 0) &&
	    pids.st_ino == settings->pid_namespace)
		tk_syscall(SYS_prctl, PR_SET_PTRACER, settings->recorder_pid);
}

// Without shared memory, it can only say that the process goes unsampled.
static bool send_hello(const int fds[TK_FD_COUNT])
{
	struct tk_message message = {
		.kind = fds[TK_FD_SHARED] >= 0 ? TK_MESSAGE_HELLO : TK_MESSAGE_UNSAMPLED,
		.time_ns = tk_now_ns(),
		.previous_image = tk_session.settings.previous_image,
		.pid = tk_session.pid,
		.parent_pid = getppid(),
		.from_other_thread =
			tk_session.settings.previous_image && tk_session.settings.from_other_thread,
	};
	message.image = tk_session.image = message.time_ns << 16 ^ (uint64_t)tk_session.pid;
	tk_message_set_command(&message, tk_session.argv);
	if (message.kind == TK_MESSAGE_HELLO) {
		tk_syscall(SYS_getcwd, message.path, sizeof message.path);
	} else {
		message.obstacle = TK_OBSTACLE_NO_RESOURCES;
		tk_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", message.path,
			   sizeof message.path - 1);
	}
	return tk_message_send(&tk_session.settings, &message, fds);
}

bool tk_session_start(const struct tk_settings *settings, bool adopted)
{
	if (!tk_confinement_allows_sessions())
		return tk_session.follows_exec = false;
	tk_session.settings = *settings;
	tk_session.pid = (pid_t)tk_syscall(SYS_getpid);
	int fds[TK_FD_COUNT] = {-1, -1, -1};
	if (map_gate() && (fds[TK_FD_SHARED] = map_shared()) >= 0) {
		fds[TK_FD_PERF] = open_perf_timer();
		fds[TK_FD_PROGRAM] = open_program();
		tk_session.shared->perf_off = fds[TK_FD_PERF] < 0;
	}

	tk_session.follows_exec = send_hello(fds);
	bool started = tk_session.follows_exec && fds[TK_FD_SHARED] >= 0;
	if (started) {
		let_recorder_look(settings);
		tk_tick_install();
		if (fds[TK_FD_PERF] >= 0)
			tk_signals_take_trap();
		atomic_store(tk_session.recording, true);
		tk_thread_attach_current(adopted);
		if (fds[TK_FD_PERF] >= 0)
			tk_syscall(SYS_ioctl, fds[TK_FD_PERF], PERF_EVENT_IOC_ENABLE, 0);
	}
	for (int i = 0; i < TK_FD_COUNT; i++)
		if (fds[i] >= 0)
			tk_syscall(SYS_close, fds[i]);
	return started;
}

// The signal handlers stay, since a signal may be on its way. The perf event ends when the recorder
// closes it.
void tk_session_stop(void)
{
	if (!tk_recording())
		return;
	tk_threads_note_end();
	tk_session.follows_exec = false;
	atomic_store(tk_session.recording, false);
	tk_threads_stop_timers();
}
