// A cache of lines of memory, which remembers those that were used.
#include "process/batched_memory.h"

#include <string.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "process/memory.h"
#include "process/seccomp.h"

enum {
	LINE_BYTES = 512,
	LINES = 1024,
	MOST_BATCHED = 512,
};

struct line {
	uint64_t address;
	uint64_t read_in; // The generation in which it was read, and last used.
	uint64_t used_in;
	uint8_t bytes[LINE_BYTES];
};

struct batched_memory {
	struct tk_process_memory memory;
	pid_t task;
	uint64_t generation;
	size_t used_count;
	struct line *used[MOST_BATCHED];
	struct iovec here[MOST_BATCHED];
	struct iovec there[MOST_BATCHED];
	struct line lines[LINES];
};

// NULL if it is not mapped.
static const struct line *line_at(struct batched_memory *own, uint64_t start)
{
	struct line *line = &own->lines[tk_hash_u64(start) % LINES];
	if (line->address != start || line->read_in != own->generation) {
		line->address = start;
		line->read_in = 0;
		if (tk_remote_read(own->task, start, line->bytes, LINE_BYTES) != LINE_BYTES)
			return NULL;
		line->read_in = own->generation;
	}
	if (line->used_in != own->generation && own->used_count < MOST_BATCHED)
		own->used[own->used_count++] = line;
	line->used_in = own->generation;
	return line;
}

static bool read_memory(struct tk_process_memory *memory, uint64_t address, void *out, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t offset = (address + done) % LINE_BYTES;
		const struct line *line =
			line_at((struct batched_memory *)memory, address + done - offset);
		if (!line) {
			memset(out, 0, size);
			return false;
		}
		part = TK_MIN(size - done, LINE_BYTES - offset);
		memcpy((char *)out + done, line->bytes + offset, part);
	}
	return true;
}

// The kernel stops at the first line that is not mapped. Those after it are read when needed.
static void fetch_again(struct tk_process_memory *memory)
{
	struct batched_memory *own = (struct batched_memory *)memory;
	size_t count = own->used_count;
	own->generation++;
	own->used_count = 0;
	for (size_t i = 0; i < count; i++) {
		own->here[i] = (struct iovec){own->used[i]->bytes, LINE_BYTES};
		own->there[i] = (struct iovec){(void *)own->used[i]->address, LINE_BYTES};
	}
	ssize_t got = count ? tk_optional_syscall(SYS_process_vm_readv, own->task, own->here, count,
						  own->there, count, 0UL)
			    : 0;
	for (ssize_t i = 0; i < got / LINE_BYTES; i++)
		own->used[i]->read_in = own->generation;
}

struct tk_process_memory *tk_batched_memory_create(void)
{
	struct batched_memory *own = TK_NEW(struct batched_memory, 1);
	own->memory = (struct tk_process_memory){read_memory, fetch_again};
	own->generation = 1;
	return &own->memory;
}

void tk_batched_memory_destroy(struct tk_process_memory *memory)
{
	free(memory);
}

void tk_batched_memory_set_task(struct tk_process_memory *memory, pid_t task)
{
	struct batched_memory *own = (struct batched_memory *)memory;
	if (own->task != task)
		own->used_count = 0;
	own->task = task;
}
