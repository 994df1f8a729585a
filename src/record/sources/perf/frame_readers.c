// The reader threads, and the queue of their snapshots.
#include "record/sources/perf/frame_readers.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/map.h"
#include "process/batched_memory.h"
#include "process/clock.h"
#include "process/cpu.h"
#include "process/seccomp.h"
#include "profile/tables.h"
#include "record/system/helper_thread.h"
#include "wire/records.h"

// From a sample to the switch away from its thread, the kernel takes less than this. If it does not
// switch at once, it mostly waits for its next tick.
#define PROMPT_NS (100 * TK_US)

enum {
	SNAPSHOT_WORDS = 2 * TK_MAX_DEPTH + 8,
	KEPT_THREADS = 128,
	MOST_QUEUED_WORDS = 8 << 20,
	MOST_CPUS = 8192,
};

// A sample that has yet to get its snapshot.
struct sample {
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	uint64_t sp;
	uint64_t switched_ns; // When its thread first left the CPU after it, or 0.
	bool ran_on;
	bool slept;
};

struct entry {
	pid_t tid;
	uint64_t time_ns;
	size_t first_word;
	size_t count;
	bool is_late;
};

struct queue {
	TK_ARRAY(struct entry) entries;
	TK_ARRAY(uint64_t) words;
};

struct reader {
	struct tk_frame_readers *all;
	size_t index; // Of its ring.
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; // The recorder's main thread takes a turn too. It guards the rest.
	uint64_t position;
	TK_ARRAY(struct sample) samples;
	struct queue queue;
	struct tk_process_memory *memory;
	struct {
		pid_t tid;
		uint64_t words[TK_RUNTIME_THREAD_WORDS];
	} kept[KEPT_THREADS];
	uint64_t words[SNAPSHOT_WORDS];
	uint8_t joined[UINT16_MAX];
};

struct watched {
	pid_t pid;
	struct tk_runtime *runtime;
};

struct tk_frame_readers {
	struct tk_perf_rings *rings;
	struct reader *readers;
	size_t count;
	int stop_fd;
	pthread_rwlock_t lock;
	TK_ARRAY(struct watched) processes; // Under the lock.

	// A snapshot may be gathered one round before its sample is, so two rounds are kept.
	struct round {
		struct queue queue;
		struct tk_map by_sample;
	} rounds[2];
	struct tk_runtime_snapshot found;
};

static struct watched *find_process(const struct tk_frame_readers *all, pid_t pid)
{
	for (size_t i = 0; i < all->processes.count; i++)
		if (all->processes.items[i].pid == pid)
			return &all->processes.items[i];
	return NULL;
}

static void note_record(struct reader *reader, const struct tk_perf_record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (!is_sample && record->type != PERF_RECORD_SWITCH)
		return;
	for (size_t i = 0; i < reader->samples.count; i++) {
		struct sample *sample = &reader->samples.items[i];
		if (sample->tid != record->tid)
			continue;
		sample->ran_on |= is_sample || !leaves;
		if (is_sample || !leaves)
			continue;
		sample->switched_ns = sample->switched_ns ?: record->time_ns;
		sample->slept |= !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	}
	struct tk_perf_sample parsed;
	if (!is_sample || !find_process(reader->all, record->pid) ||
	    !tk_perf_sample_parse(record, &parsed) || parsed.abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	struct tk_regs regs;
	tk_regs_from_perf(parsed.regs, parsed.regs_mask, &regs);
	TK_PUSH(reader->samples,
		{record->pid, record->tid, record->time_ns, regs.value[TK_REG_SP]});
}

// Returns the number of words.
static size_t take_snapshot(struct reader *reader, const struct sample *sample)
{
	struct tk_runtime *runtime = find_process(reader->all, sample->pid)->runtime;
	__auto_type kept = &reader->kept[(unsigned)sample->tid % KEPT_THREADS];
	if (kept->tid != sample->tid)
		memset(kept->words, 0, sizeof kept->words);
	kept->tid = sample->tid;
	reader->memory = reader->memory ?: tk_batched_memory_create();
	tk_batched_memory_set_task(reader->memory, sample->tid);
	size_t count = runtime->kind->take_snapshot(runtime, reader->memory, sample->sp,
						    kept->words, reader->words, SNAPSHOT_WORDS);
	struct queue *queue = &reader->queue;
	TK_RESERVE(queue->words, queue->words.count + count + 1);
	memcpy(queue->words.items + queue->words.count, reader->words,
	       count * sizeof *reader->words);
	queue->words.count += count;
	return count;
}

// Call it with the reader's lock held. A thread's samples since the last time share one snapshot.
static void read_samples(struct reader *reader, bool on_its_cpu)
{
	struct tk_frame_readers *all = reader->all;
	pthread_rwlock_rdlock(&all->lock);
	reader->samples.count = 0;
	for (struct tk_perf_record record; tk_perf_rings_peek(
		     all->rings, reader->index, &reader->position, reader->joined, &record);)
		note_record(reader, &record);

	struct entry entry = {0};
	for (size_t i = reader->samples.count; i--;) {
		const struct sample *sample = &reader->samples.items[i];
		bool is_late = !on_its_cpu || sample->ran_on ||
			       sample->switched_ns - sample->time_ns > PROMPT_NS;
		// Its stack is now that of a wait, which says nothing of where it ran.
		if ((is_late && sample->slept) || reader->queue.words.count > MOST_QUEUED_WORDS)
			continue;
		if (entry.tid != sample->tid) {
			entry = (struct entry){sample->tid,
					       .first_word = reader->queue.words.count};
			entry.count = take_snapshot(reader, sample);
		}
		entry.time_ns = sample->time_ns;
		entry.is_late = is_late;
		TK_PUSH(reader->queue.entries, entry);
	}
	pthread_rwlock_unlock(&all->lock);
}

// Real-time priority needs a privilege. Otherwise, from Linux 6.12, a thread that asks for a
// shorter slice than the running one's takes the CPU when it wakes.
static void ask_to_run_at_once(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline_ns, period_ns;
	} attributes = {0};
	if (!tk_optional_syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &(struct sched_param){1}) ||
	    tk_optional_syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0))
		return;
	attributes.slice_ns = 100 * TK_US;
	tk_optional_syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *run_reader(void *argument)
{
	struct reader *reader = argument;
	struct tk_frame_readers *all = reader->all;
	const struct tk_perf_ring *ring =
		tk_perf_rings_list(all->rings, &(size_t){0}) + reader->index;
	cpu_set_t only[MOST_CPUS / CPU_SETSIZE] = {0};
	CPU_SET_S((size_t)ring->cpu, sizeof only, only);
	bool is_pinned = !tk_optional_syscall(SYS_sched_setaffinity, 0, sizeof only, only);
	ask_to_run_at_once();

	struct pollfd fds[] = {{ring->fd, POLLIN}, {all->stop_fd, POLLIN}};
	while (poll(fds, TK_COUNT(fds), -1) < 0 ? errno == EINTR : !fds[1].revents) {
		pthread_mutex_lock(&reader->lock);
		read_samples(reader, is_pinned);
		pthread_mutex_unlock(&reader->lock);
		tk_perf_rings_make_room(all->rings, reader->index);
	}
	return NULL;
}

struct tk_frame_readers *tk_frame_readers_create(struct tk_perf_rings *rings)
{
	struct tk_frame_readers *all = TK_NEW(struct tk_frame_readers, 1);
	const struct tk_perf_ring *list = tk_perf_rings_list(rings, &all->count);
	all->rings = rings;
	all->readers = TK_NEW(struct reader, all->count);
	pthread_rwlock_init(&all->lock, NULL);
	all->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (all->stop_fd >= 0)
		tk_perf_rings_stop_pump(rings);
	for (size_t i = 0; i < all->count; i++) {
		struct reader *reader = &all->readers[i];
		reader->all = all;
		reader->index = i;
		reader->position = __atomic_load_n(&list[i].page->data_head, __ATOMIC_ACQUIRE);
		pthread_mutex_init(&reader->lock, NULL);
		reader->has_thread =
			all->stop_fd >= 0 &&
			tk_helper_thread_start("tokay-frames", run_reader, reader, &reader->thread);
	}
	return all;
}

static void release_queue(struct queue *queue)
{
	TK_CLEAR(queue->entries);
	TK_CLEAR(queue->words);
}

void tk_frame_readers_destroy(struct tk_frame_readers *all)
{
	if (!all)
		return;
	eventfd_write(all->stop_fd, 1);
	for (size_t i = 0; i < all->count; i++) {
		struct reader *reader = &all->readers[i];
		if (reader->has_thread)
			pthread_join(reader->thread, NULL);
		pthread_mutex_destroy(&reader->lock);
		tk_batched_memory_destroy(reader->memory);
		release_queue(&reader->queue);
		free(reader->samples.items);
	}
	while (all->processes.count)
		tk_frame_readers_remove_process(all, all->processes.items[0].pid);
	for (size_t i = 0; i < TK_COUNT(all->rounds); i++) {
		release_queue(&all->rounds[i].queue);
		tk_map_release(&all->rounds[i].by_sample);
	}
	pthread_rwlock_destroy(&all->lock);
	tk_auto_close(&all->stop_fd);
	free(all->processes.items);
	free(all->readers);
	free(all);
}

void tk_frame_readers_add_process(struct tk_frame_readers *all, pid_t pid,
				  const struct tk_runtime *runtime)
{
	struct tk_runtime *own = mmap(NULL, runtime->kind->size, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (own == MAP_FAILED)
		return;
	*own = *runtime;
	bool is_ready = own->kind->open(own) == TK_RUNTIME_READY;
	own->memory->forget(own->memory);
	own->memory = NULL;
	if (!is_ready) {
		munmap(own, runtime->kind->size);
		return;
	}
	pthread_rwlock_wrlock(&all->lock);
	TK_PUSH(all->processes, {pid, own});
	pthread_rwlock_unlock(&all->lock);
}

void tk_frame_readers_remove_process(struct tk_frame_readers *all, pid_t pid)
{
	pthread_rwlock_wrlock(&all->lock);
	struct watched *process = find_process(all, pid);
	if (process) {
		munmap(process->runtime, process->runtime->kind->size);
		*process = all->processes.items[--all->processes.count];
	}
	pthread_rwlock_unlock(&all->lock);
}

static uint64_t key_of(pid_t tid, uint64_t time_ns)
{
	return tk_hash_add((uint64_t)tid, time_ns);
}

static void move_queue(struct queue *from, struct round *to)
{
	size_t base = to->queue.words.count;
	TK_RESERVE(to->queue.words, base + from->words.count + 1);
	if (from->words.count)
		memcpy(to->queue.words.items + base, from->words.items,
		       from->words.count * sizeof *from->words.items);
	to->queue.words.count += from->words.count;
	for (size_t i = 0; i < from->entries.count; i++) {
		struct entry entry = from->entries.items[i];
		entry.first_word += base;
		*tk_map_slot(&to->by_sample, key_of(entry.tid, entry.time_ns)) =
			(uint32_t)to->queue.entries.count;
		TK_PUSH(to->queue.entries, entry);
	}
	from->entries.count = from->words.count = 0;
}

void tk_frame_readers_gather(struct tk_frame_readers *all)
{
	if (!all)
		return;
	struct round fresh = all->rounds[1];
	fresh.queue.entries.count = fresh.queue.words.count = 0;
	tk_map_release(&fresh.by_sample);
	fresh.by_sample = (struct tk_map){0};
	for (size_t i = 0; i < all->count; i++) {
		struct reader *reader = &all->readers[i];
		pthread_mutex_lock(&reader->lock);
		// The reader's thread may not have had its turn yet.
		read_samples(reader, false);
		move_queue(&reader->queue, &fresh);
		pthread_mutex_unlock(&reader->lock);
	}
	all->rounds[1] = all->rounds[0];
	all->rounds[0] = fresh;
}

const struct tk_runtime_snapshot *tk_frame_readers_find(struct tk_frame_readers *all, pid_t tid,
							uint64_t time_ns)
{
	for (size_t i = 0; all && i < TK_COUNT(all->rounds); i++) {
		const struct round *round = &all->rounds[i];
		uint32_t index = tk_map_get(&round->by_sample, key_of(tid, time_ns));
		if (index == TK_NONE)
			continue;
		const struct entry *entry = &round->queue.entries.items[index];
		all->found = (struct tk_runtime_snapshot){
			round->queue.words.items + entry->first_word, entry->count, entry->is_late};
		return &all->found;
	}
	static const struct tk_runtime_snapshot missing;
	return &missing;
}
