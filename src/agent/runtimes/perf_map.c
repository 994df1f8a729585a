// Stands in for a runtime's perf map.
//
// The stream has no descriptor, so a program that closes them all and opens its own loses nothing.
#include "agent/runtimes/perf_map.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/session/session.h"
#include "agent/system/clock.h"
#include "agent/system/cpu.h"

enum {
	PAGE_SLOTS = 1 << 16,
	MOST_PROBES = 32,
	MOST_LINE_PAGES = 1024,
	COOKIE_FILENO = -2, // What glibc gives such a stream.
};

// Older versions of V8 open one for each worker.
struct map {
	FILE *stream;
	int fd;
	struct tk_perf_map_watcher watcher;
	size_t length;
	char line[TK_CODE_LINE_BYTES];
};

static struct map *_Atomic newest;
static bool keeps_file;
static atomic_flag is_writing = ATOMIC_FLAG_INIT; // To the ring, or the set of pages.

static void lock(void)
{
	while (atomic_flag_test_and_set(&is_writing))
		tk_syscall(SYS_sched_yield);
}

static void unlock(void)
{
	atomic_flag_clear(&is_writing);
}

// A set of the pages that hold code, each with its enum tk_runtime_code in the low bits.
static _Atomic uint64_t *_Atomic pages; // NULL until it has one.

// The page's slot, or a free one, or NULL.
TK_INLINE _Atomic uint64_t *find_page(uint64_t address)
{
	uint64_t page = address / TK_PAGE_BYTES;
	uint64_t first = page * UINT64_C(0x9e3779b97f4a7c15) >> 48;
	for (uint64_t i = first; i < first + MOST_PROBES; i++) {
		uint64_t entry = atomic_load_explicit(&pages[i % PAGE_SLOTS], memory_order_relaxed);
		if (!entry || entry / TK_PAGE_BYTES == page)
			return &pages[i % PAGE_SLOTS];
	}
	return NULL;
}

TK_SIGSAFE enum tk_runtime_code tk_perf_map_code(struct tk_unwind_target *target, uint64_t address)
{
	_Atomic uint64_t *slot = pages ? find_page(address) : NULL;
	uint64_t entry = slot ? *slot : 0;
	return entry / TK_PAGE_BYTES == address / TK_PAGE_BYTES ? entry % TK_PAGE_BYTES
								: TK_CODE_OF_NO_RUNTIME;
}

static void add_pages(uint64_t start, uint64_t end, enum tk_runtime_code kind)
{
	start -= start % TK_PAGE_BYTES;
	lock();
	if (!pages)
		pages = tk_memory_map(PAGE_SLOTS * sizeof *pages);
	for (int i = 0; pages && i < MOST_LINE_PAGES && start < end; i++, start += TK_PAGE_BYTES) {
		_Atomic uint64_t *slot = find_page(start);
		if (slot)
			*slot = start | kind;
	}
	unlock();
}

bool tk_perf_map_is_path(const char *path)
{
	static const char prefix[] = "/tmp/perf-";
	if (!path || strncmp(path, prefix, sizeof prefix - 1) != 0)
		return false;
	char *end;
	return strtol(path + sizeof prefix - 1, &end, 10) == tk_syscall(SYS_getpid) &&
	       !strcmp(end, ".map");
}

void tk_perf_map_note(enum tk_code_record_kind kind, uint64_t number, const char *text)
{
	if (!tk_recording())
		return;
	struct tk_shared *shared = tk_session.shared;
	size_t size = strlen(text) + 1;
	lock();
	struct tk_code_record *record =
		tk_ring_write(&tk_session.code, kind, tk_record_size(sizeof *record + size));
	if (record) {
		record->time_ns = tk_now_ns();
		record->number = number;
		memcpy(record->text, text, size);
		tk_ring_publish(&shared->code, &record->record);
	}
	unlock();
}

void tk_perf_map_note_fork(void)
{
	unlock();
}

void tk_perf_map_inherit(uint64_t parent_image)
{
	if (pages)
		tk_perf_map_note(TK_CODE_INHERITED, parent_image, "");
}

static enum tk_runtime_code kind_of(const char *name)
{
	if (!strncmp(name, "py::", strlen("py::")))
		return TK_CODE_TRAMPOLINE;
	bool stub = !strncmp(name, "Builtin:", strlen("Builtin:")) ||
		    !strncmp(name, "BytecodeHandler:", strlen("BytecodeHandler:"));
	return stub ? TK_CODE_STUB : TK_CODE_WITH_FRAMES;
}

static void end_line(struct map *map)
{
	map->line[map->length] = 0;
	map->length = 0;
	uint64_t start, end;
	const char *name = tk_perf_map_parse(map->line, &start, &end);
	if (!name)
		return;
	add_pages(start, end, kind_of(name));
	tk_perf_map_note(TK_CODE_LINE, 0, map->line);
	if (map->watcher.wrote)
		map->watcher.wrote();
}

void tk_stream_add_decoy(FILE *stream)
{
	stream->_fileno = tk_perf_map_decoy();
}

void tk_stream_drop_decoy(FILE *stream)
{
	if (stream->_fileno >= 0)
		tk_syscall(SYS_close, stream->_fileno);
	stream->_fileno = COOKIE_FILENO;
}

static ssize_t write_lines(void *cookie, const char *bytes, size_t size)
{
	struct map *map = cookie;
	tk_stream_drop_decoy(map->stream);
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '\n')
			end_line(map);
		else if (map->length < sizeof map->line - 1)
			map->line[map->length++] = bytes[i];
	}
	ssize_t written = map->fd < 0 ? (ssize_t)size : write(map->fd, bytes, size);
	return TK_MAX(written, (ssize_t)0);
}

static int close_map(void *cookie)
{
	struct map *map = cookie;
	atomic_compare_exchange_strong(&newest, &(struct map *){map}, NULL);
	tk_stream_drop_decoy(map->stream);
	if (map->fd >= 0)
		close(map->fd);
	if (map->watcher.closed)
		map->watcher.closed();
	tk_syscall(SYS_munmap, map, sizeof *map);
	return 0;
}

int tk_perf_map_decoy(void)
{
	long fd = tk_syscall(SYS_memfd_create, "perf map", MFD_CLOEXEC);
	if (fd < 0)
		fd = tk_syscall(SYS_openat, AT_FDCWD, "/proc/self/comm", O_RDONLY | O_CLOEXEC);
	return (int)TK_MAX(fd, -1L);
}

FILE *tk_perf_map_open(int fd, const struct tk_perf_map_watcher *watcher)
{
	long page = tk_syscall(SYS_mmap, NULL, sizeof(struct map), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page < 0)
		return NULL;
	struct map *map = (struct map *)page;
	map->fd = fd;
	map->watcher = *watcher;
	map->stream = fopencookie(
		map, "w", (cookie_io_functions_t){.write = write_lines, .close = close_map});
	if (!map->stream) {
		tk_syscall(SYS_munmap, map, sizeof *map);
		return NULL;
	}
	newest = map;
	if (keeps_file)
		tk_perf_map_keep_file();
	return map->stream;
}

void tk_perf_map_keep_file(void)
{
	keeps_file = true;
	struct map *map = newest;
	if (!map || map->fd >= 0)
		return;
	char path[32];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	map->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
}
