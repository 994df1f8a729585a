// Opens the outside sampler's perf events, and keeps them open while they have threads.
#include "record/sources/perf/events.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/search.h"
#include "process/clock.h"
#include "process/cpu.h"
#include "process/seccomp.h"
#include "record/sources/perf/descriptor_pool.h"

#define RING_SPAN_NS (60 * TK_MS)

enum {
	LEAST_RING_SAMPLES = 3,
	MOST_RING_BYTES = 16 << 20,
};

struct source {
	uint64_t first_id; // The kernel numbers events in the order opened.
	uint64_t last_id;
	int *fds; // One for each ring; NULL once they are in a pool.
	bool spent;
	bool wakes;
};

struct tk_sampling_events {
	struct perf_event_attr attr;
	struct tk_perf_rings *rings;
	size_t cpus;
	TK_ARRAY(struct source) sources; // In the order opened.
	size_t fds_held;
	TK_ARRAY(struct tk_descriptor_pool *) pools;
};

static size_t power_of_two(size_t least)
{
	size_t size = (size_t)getpagesize();
	while (size < least)
		size *= 2;
	return size;
}

struct tk_sampling_events *tk_perf_events_create(int64_t period_ns, uint32_t stack_bytes)
{
	size_t least = power_of_two(LEAST_RING_SAMPLES * ((size_t)stack_bytes + 2048));
	size_t wanted = power_of_two((size_t)(RING_SPAN_NS / period_ns) * stack_bytes);
	struct tk_perf_rings *rings =
		tk_perf_rings_create(TK_MAX(TK_MIN(wanted, (size_t)MOST_RING_BYTES), least), least);
	if (!rings)
		return NULL;
	struct tk_sampling_events *events = TK_NEW(struct tk_sampling_events, 1);
	events->rings = rings;
	int cpu = tk_perf_rings_list(rings, &events->cpus)->cpu;
	struct perf_event_attr *attr = &events->attr;
	*attr = tk_perf_inherited_attr(PERF_COUNT_SW_TASK_CLOCK);
	attr->sample_period = (uint64_t)period_ns;
	attr->sample_type = TK_PERF_SAMPLE_TYPE;
	attr->sample_regs_user = tk_perf_regs_mask();
	attr->sample_stack_user = stack_bytes;
	attr->mmap = attr->mmap2 = true;
	// These give the CPU time of a thread that is gone before its clock can be read.
	attr->context_switch = true;
	TK_AUTO(close)
	int probe = (int)tk_optional_syscall(SYS_perf_event_open, attr, 0, cpu, -1,
					     PERF_FLAG_FD_CLOEXEC);
	attr->exclude_kernel = attr->exclude_callchain_kernel = probe < 0;
	return events;
}

static void close_source(struct tk_sampling_events *events, struct source *source)
{
	for (size_t i = 0; source->fds && i < events->cpus; i++)
		tk_auto_close(&source->fds[i]);
	events->fds_held -= source->fds ? events->cpus : 0;
	free(TK_TAKE(source->fds));
}

void tk_perf_events_destroy(struct tk_sampling_events *events)
{
	if (!events)
		return;
	for (size_t i = 0; i < events->sources.count; i++)
		close_source(events, &events->sources.items[i]);
	for (size_t i = 0; i < events->pools.count; i++)
		tk_descriptor_pool_destroy(events->pools.items[i]);
	tk_perf_rings_destroy(events->rings);
	free(events->sources.items);
	free(events->pools.items);
	free(events);
}

struct tk_perf_rings *tk_perf_events_rings(const struct tk_sampling_events *events)
{
	return events->rings;
}

int64_t tk_perf_events_period_ns(const struct tk_sampling_events *events)
{
	return (int64_t)events->attr.sample_period;
}

bool tk_perf_events_see_kernel(const struct tk_sampling_events *events)
{
	return !events->attr.exclude_kernel;
}

static bool move_to_pool(struct tk_sampling_events *events)
{
	TK_AUTO(free) int *fds = TK_NEW(int, events->fds_held);
	int *end = fds;
	for (size_t i = 0; i < events->sources.count; i++)
		if (events->sources.items[i].fds)
			end = mempcpy(end, events->sources.items[i].fds,
				      events->cpus * sizeof *fds);
	struct tk_descriptor_pool *pool = tk_descriptor_pool_create(fds, events->fds_held);
	if (!pool)
		return false;
	TK_PUSH(events->pools, pool);
	for (size_t i = 0; i < events->sources.count; i++)
		free(TK_TAKE(events->sources.items[i].fds));
	events->fds_held = 0;
	return true;
}

// The rest of the recorder needs descriptors too.
static void make_room(struct tk_sampling_events *events)
{
	struct rlimit limit;
	if (!getrlimit(RLIMIT_NOFILE, &limit) &&
	    events->fds_held + events->cpus > limit.rlim_cur / 4)
		move_to_pool(events);
}

static int open_on_ring(struct tk_sampling_events *events, pid_t tid,
			const struct tk_perf_ring *ring, uint64_t *id)
{
	int fd = tk_perf_open_on_ring(&events->attr, tid, ring, id);
	if (fd < 0 && errno == EMFILE && move_to_pool(events))
		fd = tk_perf_open_on_ring(&events->attr, tid, ring, id);
	return fd;
}

// An ioctl would not reach those in pools. This acts on every event that the calling thread opened.
void tk_perf_events_enable_all(bool enabled)
{
	prctl(enabled ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
}

uint64_t tk_perf_events_open(struct tk_sampling_events *events, pid_t tid, bool disabled)
{
	events->attr.disabled = disabled;
	make_room(events);
	const struct tk_perf_ring *rings = tk_perf_rings_list(events->rings, &events->cpus);
	struct source source = {.fds = TK_NEW(int, events->cpus),
				.wakes = events->attr.wakeup_events};
	for (size_t i = 0; i < events->cpus; i++) {
		source.fds[i] = open_on_ring(events, tid, &rings[i], &source.last_id);
		source.first_id = i ? source.first_id : source.last_id;
		if (source.fds[i] >= 0)
			continue;
		int failure = errno;
		while (i--)
			close(source.fds[i]);
		free(source.fds);
		errno = failure;
		return 0;
	}
	events->fds_held += events->cpus;
	TK_PUSH(events->sources, source);
	return source.first_id;
}

static struct source *find_source(const struct tk_sampling_events *events, uint64_t id)
{
	struct source *sources = events->sources.items;
	size_t at = TK_LOWER_BOUND(i, events->sources.count, sources[i].last_id < id);
	return at < events->sources.count && sources[at].first_id <= id ? &sources[at] : NULL;
}

uint64_t tk_perf_events_source(const struct tk_sampling_events *events, uint64_t event_id)
{
	const struct source *source = find_source(events, event_id);
	return source ? source->first_id : 0;
}

void tk_perf_events_wake_at_samples(struct tk_sampling_events *events)
{
	events->attr.wakeup_events = 1;
}

bool tk_perf_events_source_wakes(const struct tk_sampling_events *events, uint64_t number)
{
	const struct source *source = find_source(events, number);
	return source && source->wakes;
}

void tk_perf_events_close(struct tk_sampling_events *events, uint64_t number)
{
	struct source *source = find_source(events, number);
	if (!source)
		return;
	close_source(events, source);
	struct source *end = events->sources.items + --events->sources.count;
	memmove(source, source + 1, (size_t)(end - source) * sizeof *source);
}

void tk_perf_events_sweep(struct tk_sampling_events *events)
{
	size_t kept = 0, polled = 0;
	TK_AUTO(free) struct pollfd *fds = TK_NEW(struct pollfd, events->sources.count);
	for (size_t i = 0; i < events->sources.count; i++) {
		struct source *source = &events->sources.items[i];
		if (source->spent) {
			close_source(events, source);
			continue;
		}
		// Whoever inherited any of a source's events inherited its first.
		if (source->fds)
			fds[polled++].fd = source->fds[0];
		events->sources.items[kept++] = *source;
	}
	events->sources.count = kept;
	poll(fds, polled, 0);
	for (size_t i = kept; i--;)
		if (events->sources.items[i].fds)
			events->sources.items[i].spent = fds[--polled].revents & POLLHUP;
}
