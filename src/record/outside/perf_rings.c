// Maps the rings, empties them into queues, and merges those by time.
#include "record/outside/perf_rings.h"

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
#include "process/clock.h"
#include "process/cpu.h"
#include "record/helper_thread.h"

enum {
	// Beyond this, records stay in the rings, where the kernel counts those that find no room.
	MOST_QUEUED_BYTES = 256 << 20,
	MOST_LOCKED_BYTES = 256 << 20,
	IDENTITY_BYTES = 24,                 // Event, thread and time.
	MOST_RECORD_BYTES = (64 << 10) + 64, // With a count of loss before it.
	MOST_CPUS = 8192,
};

struct entry {
	struct tk_perf_record record; // Without its body.
	size_t offset;
	size_t size;
};

struct queue {
	TK_ARRAY(struct entry) entries;
	TK_ARRAY(uint8_t) bytes;
};

struct tk_perf_rings {
	TK_ARRAY(struct tk_perf_ring) list;
	size_t ring_bytes;
	size_t page_bytes;
	int stop_fd;
	bool has_pump;
	pthread_t pump;

	pthread_mutex_t lock;
	struct queue incoming; // Under the lock, as the rings' tails are.
	struct queue gathered;
	size_t next;
};

struct ring_data {
	const uint8_t *bytes;
	uint64_t size;
};

static uint64_t word_at(struct ring_data data, uint64_t position)
{
	uint64_t word;
	memcpy(&word, data.bytes + (position & (data.size - 1)), sizeof word);
	return word;
}

static void append(struct queue *queue, struct ring_data data, uint64_t start, uint64_t end)
{
	size_t size = end - start, offset = start & (data.size - 1);
	size_t first = TK_MIN(size, data.size - offset);
	TK_RESERVE(queue->bytes, queue->bytes.count + size + 1);
	memcpy(mempcpy(queue->bytes.items + queue->bytes.count, data.bytes + offset, first),
	       data.bytes, size - first);
	queue->bytes.count += size;
}

// The kernel leaves room for the whole stack that was asked for, however little of it there was.
static void append_sample(struct queue *queue, struct ring_data data, uint64_t start, uint64_t end)
{
	uint64_t at = start + 8 + 8 * (word_at(data, start) & UINT16_MAX);
	at += 8 + (word_at(data, at) ? 8 * (uint64_t)__builtin_popcountll(tk_perf_regs_mask()) : 0);
	append(queue, data, start, TK_MIN(at, end));
	if (at + 16 < end)
		append(queue, data, at + 8, at + 8 + TK_MIN(word_at(data, end - 8), end - at - 16));
}

static void enqueue(struct queue *queue, struct ring_data data, uint64_t at,
		    struct perf_event_header header)
{
	bool sample = header.type == PERF_RECORD_SAMPLE;
	uint64_t start = at + sizeof header, end = at + header.size;
	uint64_t thread_at = sample ? start + 8 : end - IDENTITY_BYTES;
	uint64_t thread = word_at(data, thread_at);
	struct entry entry = {
		.record = {.type = header.type,
			   .misc = header.misc,
			   .event_id = word_at(data, sample ? start : end - 8),
			   .pid = (pid_t)thread,
			   .tid = (pid_t)(thread >> 32),
			   .time_ns = word_at(data, thread_at + 8)},
		.offset = queue->bytes.count,
	};
	if (sample)
		append_sample(queue, data, start + IDENTITY_BYTES, end);
	else
		append(queue, data, start, end - IDENTITY_BYTES);
	entry.size = queue->bytes.count - entry.offset;
	TK_PUSH(queue->entries, entry);
}

static bool is_full(const struct queue *queue)
{
	return queue->bytes.count + queue->entries.count * sizeof(struct entry) > MOST_QUEUED_BYTES;
}

// Call it with the lock held.
static void empty_rings(struct tk_perf_rings *rings)
{
	for (size_t i = 0; i < rings->list.count; i++) {
		struct perf_event_mmap_page *page = rings->list.items[i].page;
		struct ring_data data = {(uint8_t *)page + rings->page_bytes, rings->ring_bytes};
		uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
		uint64_t tail = page->data_tail;
		for (uint64_t at = tail; at < head;) {
			struct perf_event_header header;
			memcpy(&header, &(uint64_t){word_at(data, at)}, sizeof header);
			if (header.size < sizeof header + IDENTITY_BYTES)
				break;
			enqueue(&rings->incoming, data, at, header);
			at += header.size;
		}
		__atomic_store_n(&page->data_tail, head, __ATOMIC_SEQ_CST);
		uint64_t most_bytes = __atomic_load_n(&page->data_head, __ATOMIC_SEQ_CST) - tail;
		rings->list.items[i].filled |=
			most_bytes + TK_MIN((uint64_t)MOST_RECORD_BYTES, data.size / 2) > data.size;
	}
}

static void *pump(void *argument)
{
	struct tk_perf_rings *rings = argument;
	size_t count = rings->list.count;
	TK_AUTO(free) struct pollfd *fds = TK_NEW(struct pollfd, count + 1);
	for (size_t i = 0; i <= count; i++)
		fds[i] = (struct pollfd){i < count ? rings->list.items[i].fd : rings->stop_fd,
					 POLLIN};
	while (poll(fds, count + 1, -1) < 0 ? errno == EINTR : !fds[count].revents) {
		pthread_mutex_lock(&rings->lock);
		if (!is_full(&rings->incoming))
			empty_rings(rings);
		pthread_mutex_unlock(&rings->lock);
	}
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
		ring->fd = (int)syscall(SYS_perf_event_open, &attr, 0, ring->cpu, -1,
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
	rings->stop_fd = eventfd(0, EFD_CLOEXEC);
	rings->page_bytes = (size_t)getpagesize();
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

void tk_perf_rings_destroy(struct tk_perf_rings *rings)
{
	if (!rings)
		return;
	if (rings->has_pump) {
		eventfd_write(rings->stop_fd, 1);
		pthread_join(rings->pump, NULL);
	}
	close_rings(rings);
	tk_auto_close(&rings->stop_fd);
	pthread_mutex_destroy(&rings->lock);
	free(rings->list.items);
	free(rings->incoming.entries.items);
	free(rings->incoming.bytes.items);
	free(rings->gathered.entries.items);
	free(rings->gathered.bytes.items);
	free(rings);
}

const struct tk_perf_ring *tk_perf_rings_list(const struct tk_perf_rings *rings, size_t *count)
{
	*count = rings->list.count;
	return rings->list.items;
}

static int by_time(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;
	if (x->record.time_ns != y->record.time_ns)
		return x->record.time_ns < y->record.time_ns ? -1 : 1;
	return (x->offset > y->offset) - (x->offset < y->offset);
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
		    sched_setaffinity(0, sizeof only, only))
			continue;
		ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
		prctl(PR_SET_NAME, name);
		ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		sched_setaffinity(0, sizeof usual, usual);
	}
}

void tk_perf_rings_gather(struct tk_perf_rings *rings)
{
	struct queue spare = rings->gathered;
	spare.entries.count = spare.bytes.count = rings->next = 0;
	pthread_mutex_lock(&rings->lock);
	empty_rings(rings);
	ask_for_losses(rings);
	uint64_t horizon_ns = (uint64_t)tk_monotonic_ns();
	empty_rings(rings);
	struct queue *all = &rings->gathered;
	*all = rings->incoming;

	// What came while the rings were being emptied may have forerunners in those emptied first.
	size_t kept = 0;
	for (size_t i = 0; i < all->entries.count; i++) {
		struct entry entry = all->entries.items[i];
		if (entry.record.time_ns <= horizon_ns) {
			all->entries.items[kept++] = entry;
			continue;
		}
		TK_RESERVE(spare.bytes, spare.bytes.count + entry.size + 1);
		memcpy(spare.bytes.items + spare.bytes.count, all->bytes.items + entry.offset,
		       entry.size);
		entry.offset = spare.bytes.count;
		spare.bytes.count += entry.size;
		TK_PUSH(spare.entries, entry);
	}
	all->entries.count = kept;
	rings->incoming = spare;
	pthread_mutex_unlock(&rings->lock);
	if (kept)
		qsort(all->entries.items, kept, sizeof(struct entry), by_time);
}

bool tk_perf_rings_next(struct tk_perf_rings *rings, struct tk_perf_record *out)
{
	if (rings->next == rings->gathered.entries.count)
		return false;
	const struct entry *entry = &rings->gathered.entries.items[rings->next++];
	*out = entry->record;
	out->body = tk_cursor_over(rings->gathered.bytes.items + entry->offset, entry->size);
	return true;
}

bool tk_perf_rings_exec_lies_ahead(const struct tk_perf_rings *rings, pid_t pid)
{
	for (size_t i = rings->next; i < rings->gathered.entries.count; i++) {
		const struct tk_perf_record *record = &rings->gathered.entries.items[i].record;
		if (record->pid == pid && tk_perf_record_is_exec(record))
			return true;
	}
	return false;
}
