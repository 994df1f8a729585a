// Puts perf's records in order of time. Each CPU writes its own ring buffer, so they arrive as runs
// that overlap.
#pragma once

#include "base/alloc.h"
#include "perf/record.h"

struct tk_perf_queued {
	struct tk_perf_record record; // Without its body.
	uint64_t position;            // The caller's own number, such as an offset in a file.
	size_t offset;                // Of the body in the queue's bytes.
	size_t size;
};

// Zeroed, it is empty.
struct tk_perf_queue {
	TK_ARRAY(struct tk_perf_queued) entries;
	TK_ARRAY(uint8_t) bytes;
	size_t next; // The entry that tk_perf_queue_next() gives next.
};

void tk_perf_queue_release(struct tk_perf_queue *queue);

// Copies the record.
void tk_perf_queue_add(struct tk_perf_queue *queue, const struct tk_perf_record *record,
		       uint64_t position);

// The memory that its records take.
size_t tk_perf_queue_bytes(const struct tk_perf_queue *queue);

// The time that half of its records come no later than. It must have some.
uint64_t tk_perf_queue_median_ns(const struct tk_perf_queue *queue);

// Replaces the contents of `out` with the records up to `horizon_ns`, sorted. Records of one time
// keep their order. Later ones stay in `queue`.
void tk_perf_queue_take(struct tk_perf_queue *queue, uint64_t horizon_ns,
			struct tk_perf_queue *out);

// Gives the next record, which lasts until the queue changes, or returns NULL.
const struct tk_perf_queued *tk_perf_queue_next(struct tk_perf_queue *queue,
						struct tk_perf_record *out);
