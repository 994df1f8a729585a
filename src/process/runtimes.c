// Opens the runtimes of another process, and lets them read its memory through a cache.
#include "process/runtimes.h"

#include <sys/mman.h>

#include "base/alloc.h"
#include "base/units.h"
#include "process/clock.h"
#include "process/memory.h"
#include "runtimes/kinds.h"

// How soon a runtime that has yet to start is tried again. The pause doubles each time.
#define FIRST_RETRY_NS (2 * TK_MS)
#define LONGEST_RETRY_NS (4 * TK_SECOND)

enum {
	LINE_BYTES = 512,
	LINES = 256,
	KEPT_THREADS = 1024,
};

struct line {
	uint64_t address;
	uint64_t generation;
	bool is_mapped;
	uint8_t bytes[LINE_BYTES];
};

struct instance {
	struct tk_runtime *runtime; // NULL until it is first opened.
	enum tk_runtime_state state;
	int64_t retry_ns;
	int64_t pause_ns;
};

struct tk_remote_runtimes {
	struct tk_process_memory memory;
	struct tk_binaries *binaries;
	pid_t task;
	uint64_t generation; // Lines of an earlier one are out of date.
	struct instance each[TK_MAX_RUNTIMES];
	struct line lines[LINES];
	struct {
		pid_t tid;
		struct tk_kept_words words;
	} kept[KEPT_THREADS];
};

static const struct line *line_at(struct tk_remote_runtimes *runtimes, uint64_t start)
{
	struct line *line = &runtimes->lines[start / LINE_BYTES % LINES];
	if (line->address != start || line->generation != runtimes->generation) {
		line->address = start;
		line->generation = runtimes->generation;
		line->is_mapped = tk_remote_read(runtimes->task, start, line->bytes, LINE_BYTES) ==
				  LINE_BYTES;
	}
	return line;
}

static bool read_memory(struct tk_process_memory *memory, uint64_t address, void *out, size_t size)
{
	struct tk_remote_runtimes *runtimes = (struct tk_remote_runtimes *)memory;
	size_t done = 0;
	if (size > 2 * (size_t)LINE_BYTES) {
		done = (size_t)tk_remote_read(runtimes->task, address, out, size);
	} else {
		while (done < size) {
			uint64_t offset = (address + done) % LINE_BYTES;
			const struct line *line = line_at(runtimes, address + done - offset);
			if (!line->is_mapped)
				break;
			size_t part = TK_MIN(size - done, LINE_BYTES - offset);
			memcpy((char *)out + done, line->bytes + offset, part);
			done += part;
		}
	}
	if (done != size)
		memset(out, 0, size);
	return done == size;
}

static void forget_memory(struct tk_process_memory *memory)
{
	((struct tk_remote_runtimes *)memory)->generation++;
}

struct tk_remote_runtimes *tk_remote_runtimes_create(struct tk_binaries *binaries)
{
	struct tk_remote_runtimes *runtimes = TK_NEW(struct tk_remote_runtimes, 1);
	runtimes->memory = (struct tk_process_memory){read_memory, forget_memory};
	runtimes->binaries = binaries;
	runtimes->generation = 1;
	return runtimes;
}

static void close_instance(struct instance *instance)
{
	if (instance->runtime)
		munmap(instance->runtime, instance->runtime->kind->size);
	*instance = (struct instance){.pause_ns = FIRST_RETRY_NS};
}

void tk_remote_runtimes_destroy(struct tk_remote_runtimes *runtimes)
{
	for (unsigned i = 0; runtimes && i < TK_MAX_RUNTIMES; i++)
		close_instance(&runtimes->each[i]);
	free(runtimes);
}

// NULL if there is no memory for it.
static struct tk_runtime *create_runtime(struct tk_remote_runtimes *runtimes,
					 const struct tk_runtime_kind *kind,
					 const struct tk_loaded_binary *binary)
{
	struct tk_runtime *runtime = mmap(NULL, kind->size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (runtime == MAP_FAILED)
		return NULL;
	*runtime =
		(struct tk_runtime){kind, &runtimes->memory, tk_binaries_names(runtimes->binaries),
				    tk_binaries_describe(binary)};
	return runtime;
}

struct tk_runtime *tk_remote_runtimes_open(struct tk_remote_runtimes *runtimes, unsigned index,
					   const struct tk_loaded_binary *binary, pid_t tid)
{
	runtimes->task = tid;
	struct instance *instance = &runtimes->each[index];
	if (!instance->runtime ||
	    instance->runtime->binary.key_offset != binary->module.key_offset) {
		if (instance->runtime)
			memset(runtimes->kept, 0, sizeof runtimes->kept);
		close_instance(instance);
		instance->runtime = create_runtime(runtimes, tk_runtime_kinds[index], binary);
	}
	if (instance->runtime && instance->state == TK_RUNTIME_LATER) {
		int64_t now_ns = tk_read_clock_ns(CLOCK_MONOTONIC);
		if (now_ns < instance->retry_ns)
			return NULL;
		instance->retry_ns = now_ns + instance->pause_ns;
		instance->pause_ns = TK_MIN(2 * instance->pause_ns, LONGEST_RETRY_NS);
		instance->state = instance->runtime->kind->open(instance->runtime);
	}
	return instance->state == TK_RUNTIME_READY ? instance->runtime : NULL;
}

struct tk_kept_words *tk_remote_runtimes_kept(struct tk_remote_runtimes *runtimes, pid_t tid)
{
	__auto_type entry = &runtimes->kept[(unsigned)tid % KEPT_THREADS];
	if (entry->tid != tid)
		entry->words = (struct tk_kept_words){0};
	entry->tid = tid;
	return &entry->words;
}

// The address of the futex that a thread waits on is in one of its registers.
static void describe_lock(const struct tk_runtime_walk *part, struct tk_runtime_findings *found)
{
	struct tk_runtime *runtime = part->runtime;
	const struct tk_regs *regs = part->thread->regs;
	found->lock_name = runtime->kind->lock_name;
	found->lock = runtime->lock;
	for (unsigned i = 0; i < TK_COUNT(regs->value) && !found->lock_holder; i++)
		if (tk_regs_has(regs, i) &&
		    regs->value[i] - runtime->lock.address < runtime->lock.size)
			found->lock_holder = runtime->kind->find_lock_holder(runtime);
}

void tk_remote_runtimes_end_walk(struct tk_remote_runtimes *runtimes,
				 const struct tk_mixed_walk *mixed,
				 struct tk_runtime_findings *found)
{
	found->thread_name = tk_mixed_walk_thread_name(mixed);
	for (const struct tk_runtime_walk *part = mixed->outermost; part; part = part->inner)
		if (part->thread->has_moved_on && part->runtime->kind->late_walk_warning)
			found->warning = part->runtime->kind->late_walk_warning;
	for (const struct tk_runtime_walk *part = mixed->outermost; part; part = part->inner) {
		found->lacks_native_frames |= part->lacks_native_frames;
		if (part->runtime->kind->sample_tasks)
			found->with_tasks = part->runtime->kind;
		if (part->runtime->lock.size && !part->thread->has_moved_on)
			describe_lock(part, found);
	}
	forget_memory(&runtimes->memory);
	for (struct instance *each = runtimes->each; each < runtimes->each + TK_MAX_RUNTIMES;
	     each++) {
		if (each->state != TK_RUNTIME_UNSUPPORTED)
			continue;
		found->unsupported = each->runtime->kind;
		found->problem = tk_names_add_plain(each->runtime->names, TK_NAME_SYNTHETIC,
						    each->runtime->problem, "");
	}
}
