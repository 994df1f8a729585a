// Maps the rings, empties them into queues, and merges those by time.
#include "record/sources/perf/rings.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "perf/queue.h"
#include "process/clock.h"
#include "process/cpu.h"
#include "process/seccomp.h"
#include "record/system/helper_thread.h"
#include "record/system/limits.h"

enum {
	// Beyond this, records stay in the rings, where the kernel counts those that find no room.
	MOST_QUEUED_BYTES = 256 << 20,
	MOST_LOCKED_BYTES = 256 << 20,
	MOST_RECORD_BYTES = (64 << 10) + 64, // With a count of loss before it.
	MOST_CPUS = 8192,
};

struct tk_perf_rings {
	TK_ARRAY(struct tk_perf_ring) list;
	size_t ring_bytes;
	size_t page_bytes;
	int stop_fd;
	bool has_pump;
	pthread_t pump;

	pthread_mutex_t lock;
	struct tk_perf_layout layout;
	struct tk_perf_queue incoming; // Under the lock, as the rings' tails are.
	uint8_t joined[UINT16_MAX];    // Under the lock: a record that wraps round its ring's end.
	struct tk_perf_queue gathered;
};

// The record at a position in a ring.
static struct tk_cursor record_at(const struct tk_perf_rings *rings, const uint8_t *data,
				  uint64_t position, uint8_t *joined)
{
	size_t offset = position & (rings->ring_bytes - 1), to_end = rings->ring_bytes - offset;
	struct perf_event_header header;
	memcpy(&header, data + offset, sizeof header);
	if (header.size <= to_end)
		return tk_cursor_over(data + offset, header.size);
	memcpy(mempcpy(joined, data + offset, to_end), data, header.size - to_end);
	return tk_cursor_over(joined, header.size);
}

// Call it with the lock held.
static void empty_rings(struct tk_perf_rings *rings)
{
	for (size_t i = 0; i < rings->list.count; i++) {
		struct perf_event_mmap_page *page = rings->list.items[i].page;
		const uint8_t *data = (uint8_t *)page + rings->page_bytes;
		uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
		uint64_t tail = page->data_tail;
		for (uint64_t at = tail; at < head;) {
			struct tk_cursor bytes = record_at(rings, data, at, rings->joined);
			struct tk_perf_record record;
			if (!tk_perf_record_parse(&rings->layout, bytes, &record))
				break;
			tk_perf_queue_add(&rings->incoming, &record, at);
			at += tk_cursor_left(&bytes);
		}
		__atomic_store_n(&page->data_tail, head, __ATOMIC_SEQ_CST);
		uint64_t most_bytes = __atomic_load_n(&page->data_head, __ATOMIC_SEQ_CST) - tail;
		rings->list.items[i].filled |=
			most_bytes + TK_MIN((size_t)MOST_RECORD_BYTES, rings->ring_bytes / 2) >
			rings->ring_bytes;
	}
}

static void empty_unless_queue_is_full(struct tk_perf_rings *rings)
{
	pthread_mutex_lock(&rings->lock);
	if (tk_perf_queue_bytes(&rings->incoming) <= MOST_QUEUED_BYTES)
		empty_rings(rings);
	pthread_mutex_unlock(&rings->lock);
}

void tk_perf_rings_make_room(struct tk_perf_rings *rings, size_t index)
{
	struct perf_event_mmap_page *page = rings->list.items[index].page;
	uint64_t tail = __atomic_load_n(&page->data_tail, __ATOMIC_ACQUIRE);
	if (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) - tail >= rings->ring_bytes / 2)
		empty_unless_queue_is_full(rings);
}

bool tk_perf_rings_peek(const struct tk_perf_rings *rings, size_t index, uint64_t *position,
			uint8_t joined[UINT16_MAX], struct tk_perf_record *out)
{
	struct perf_event_mmap_page *page = rings->list.items[index].page;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	if (*position < head && head - *position <= rings->ring_bytes) {
		struct tk_cursor bytes =
			record_at(rings, (uint8_t *)page + rings->page_bytes, *position, joined);
		*position += tk_cursor_left(&bytes);
		if (tk_perf_record_parse(&rings->layout, bytes, out))
			return true;
	}
	*position = head;
	return false;
}

static void *pump(void *argument)
{
	struct tk_perf_rings *rings = argument;
	size_t count = rings->list.count;
	TK_AUTO(free) struct pollfd *fds = TK_NEW(struct pollfd, count + 1);
	for (size_t i = 0; i <= count; i++)
		fds[i] = (struct pollfd){i < count ? rings->list.items[i].fd : rings->stop_fd,
					 POLLIN};
	while (poll(fds, count + 1, -1) < 0 ? errno == EINTR : !fds[count].revents)
		empty_unless_queue_is_full(rings);
	return NULL;
}

// The file reads like "0-3,8".
static void list_cpus(struct tk_perf_rings *rings)
{
	TK_AUTO(free) char *text = NULL;
	FILE *file = fopen("/sys/devices/system/cpu/online", "re");
	if (!file || getline(&text, &(size_t){0}, file) <= 0) {
		free(text);
		text = tk_format("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	}
	if (file)
		fclose(file);
	char *at = text;
	do {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;
		for (long cpu = first; cpu <= last; cpu++)
			TK_PUSH(rings->list, {.cpu = (int)cpu, .fd = -1});
	} while (*at++ == ',');
}

static void close_rings(struct tk_perf_rings *rings)
{
	for (size_t i = 0; i < rings->list.count; i++) {
		struct tk_perf_ring *ring = &rings->list.items[i];
		if (ring->page)
			munmap(ring->page, rings->page_bytes + rings->ring_bytes);
		tk_auto_close(&ring->fd);
		*ring = (struct tk_perf_ring){.cpu = ring->cpu, .fd = -1};
	}
}

// A ring belongs to an event, which here counts nothing, outlives every target, and is off except
// in ask_for_losses(). Returns 0, or why it failed.
static int open_rings(struct tk_perf_rings *rings)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER5,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.comm = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)TK_MIN(rings->ring_bytes / 4, (size_t)1 << 20),
	};
	for (size_t i = 0; i < rings->list.count; i++) {
		struct tk_perf_ring *ring = &rings->list.items[i];
		ring->fd = (int)tk_optional_syscall(SYS_perf_event_open, &attr, 0, ring->cpu, -1,
						    PERF_FLAG_FD_CLOEXEC);
		if (ring->fd < 0)
			return errno;
		void *page = mmap(NULL, rings->page_bytes + rings->ring_bytes,
				  PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
		if (page == MAP_FAILED)
			return ENOMEM;
		ring->page = page;
	}
	return 0;
}

struct tk_perf_rings *tk_perf_rings_create(size_t wanted_bytes, size_t least_bytes)
{
	struct tk_perf_rings *rings = TK_NEW(struct tk_perf_rings, 1);
	pthread_mutex_init(&rings->lock, NULL);
	rings->stop_fd = tk_spare_descriptors() ? eventfd(0, EFD_CLOEXEC) : -1;
	rings->page_bytes = (size_t)getpagesize();
	rings->layout = (struct tk_perf_layout){.sample_type = TK_PERF_SAMPLE_TYPE,
						.sample_regs_user = tk_perf_regs_mask(),
						.sample_id_all = true};
	list_cpus(rings);
	rings->ring_bytes = wanted_bytes;
	while (rings->ring_bytes * rings->list.count > MOST_LOCKED_BYTES &&
	       rings->ring_bytes / 2 >= least_bytes)
		rings->ring_bytes /= 2;

	int failure;
	while ((failure = open_rings(rings)) == ENOMEM && rings->ring_bytes / 2 >= least_bytes) {
		close_rings(rings);
		rings->ring_bytes /= 2;
	}
	if (failure) {
		tk_perf_rings_destroy(rings);
		errno = failure;
		return NULL;
	}
	rings->has_pump = rings->stop_fd >= 0 &&
			  tk_helper_thread_start("tokay-pump", pump, rings, &rings->pump);
	return rings;
}

void tk_perf_rings_stop_pump(struct tk_perf_rings *rings)
{
	if (rings->has_pump) {
		eventfd_write(rings->stop_fd, 1);
		pthread_join(rings->pump, NULL);
	}
	rings->has_pump = false;
}

void tk_perf_rings_destroy(struct tk_perf_rings *rings)
{
	if (!rings)
		return;
	tk_perf_rings_stop_pump(rings);
	close_rings(rings);
	tk_auto_close(&rings->stop_fd);
	pthread_mutex_destroy(&rings->lock);
	free(rings->list.items);
	tk_perf_queue_release(&rings->incoming);
	tk_perf_queue_release(&rings->gathered);
	free(rings);
}

const struct tk_perf_ring *tk_perf_rings_list(const struct tk_perf_rings *rings, size_t *count)
{
	*count = rings->list.count;
	return rings->list.items;
}

struct perf_event_attr tk_perf_inherited_attr(uint64_t config)
{
	return (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER5,
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.exclude_hv = 1,
		.inherit = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
	};
}

int tk_perf_try_event(struct perf_event_attr attr)
{
	attr.disabled = true;
	TK_AUTO(close)
	int fd = (int)tk_optional_syscall(SYS_perf_event_open, &attr, 0, -1, -1,
					  PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? errno : 0;
}

int tk_perf_open_on_ring(const struct perf_event_attr *attr, pid_t tid,
			 const struct tk_perf_ring *ring, uint64_t *id)
{
	int fd = (int)tk_optional_syscall(SYS_perf_event_open, attr, tid, ring->cpu, -1,
					  PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 ||
	    (!ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) && !ioctl(fd, PERF_EVENT_IOC_ID, id)))
		return fd;
	int failure = errno;
	close(fd);
	errno = failure;
	return -1;
}

// The kernel tells of a loss only with the ring's next record, which may never come. Giving this
// thread its own name again, on the ring's CPU, makes one.
static void ask_for_losses(struct tk_perf_rings *rings)
{
	cpu_set_t usual[MOST_CPUS / CPU_SETSIZE];
	for (size_t i = 0; i < rings->list.count; i++) {
		struct tk_perf_ring *ring = &rings->list.items[i];
		if (!ring->filled)
			continue;
		ring->filled = false;
		cpu_set_t only[TK_COUNT(usual)] = {0};
		CPU_SET_S((size_t)ring->cpu, sizeof only, only);
		char name[16];
		if (prctl(PR_GET_NAME, name) || sched_getaffinity(0, sizeof usual, usual) ||
		    tk_optional_syscall(SYS_sched_setaffinity, 0, sizeof only, only))
			continue;
		ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
		prctl(PR_SET_NAME, name);
		ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		tk_optional_syscall(SYS_sched_setaffinity, 0, sizeof usual, usual);
	}
}

void tk_perf_rings_gather(struct tk_perf_rings *rings)
{
	pthread_mutex_lock(&rings->lock);
	empty_rings(rings);
	ask_for_losses(rings);
	uint64_t horizon_ns = (uint64_t)tk_monotonic_ns();
	empty_rings(rings);
	// What came while the rings were being emptied may have forerunners in those emptied first.
	tk_perf_queue_take(&rings->incoming, horizon_ns, &rings->gathered);
	pthread_mutex_unlock(&rings->lock);
}

bool tk_perf_rings_next(struct tk_perf_rings *rings, struct tk_perf_record *out)
{
	return tk_perf_queue_next(&rings->gathered, out);
}

bool tk_perf_rings_exec_lies_ahead(const struct tk_perf_rings *rings, pid_t pid)
{
	for (size_t i = rings->gathered.next; i < rings->gathered.entries.count; i++) {
		const struct tk_perf_record *record = &rings->gathered.entries.items[i].record;
		if (record->pid == pid && tk_perf_record_is_exec(record))
			return true;
	}
	return false;
}
