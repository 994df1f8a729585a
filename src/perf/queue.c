// Keeps copies of perf's records, and sorts them by time.
#include "perf/queue.h"

#include "base/cleanup.h"

void tk_perf_queue_release(struct tk_perf_queue *queue)
{
	TK_CLEAR(queue->entries);
	TK_CLEAR(queue->bytes);
}

void tk_perf_queue_add(struct tk_perf_queue *queue, const struct tk_perf_record *record,
		       uint64_t position)
{
	size_t offset = queue->bytes.count;
	TK_RESERVE(queue->bytes, offset + tk_cursor_left(&record->body) + 1);
	size_t size = tk_perf_record_compact(record, queue->bytes.items + offset);
	queue->bytes.count += size;
	TK_PUSH(queue->entries, {*record, position, offset, size});
}

size_t tk_perf_queue_bytes(const struct tk_perf_queue *queue)
{
	return queue->bytes.count + queue->entries.count * sizeof *queue->entries.items;
}

static int by_time(const void *a, const void *b)
{
	const struct tk_perf_queued *x = a, *y = b;
	if (x->record.time_ns != y->record.time_ns)
		return x->record.time_ns < y->record.time_ns ? -1 : 1;
	return (x->offset > y->offset) - (x->offset < y->offset);
}

static int by_value(const void *a, const void *b)
{
	const uint64_t *x = a, *y = b;
	return (*x > *y) - (*x < *y);
}

uint64_t tk_perf_queue_median_ns(const struct tk_perf_queue *queue)
{
	size_t count = queue->entries.count;
	TK_AUTO(free) uint64_t *times_ns = TK_NEW(uint64_t, count);
	for (size_t i = 0; i < count; i++)
		times_ns[i] = queue->entries.items[i].record.time_ns;
	qsort(times_ns, count, sizeof *times_ns, by_value);
	return times_ns[count / 2];
}

static struct tk_perf_record with_body(const struct tk_perf_queue *queue,
				       const struct tk_perf_queued *entry)
{
	struct tk_perf_record record = entry->record;
	record.body = tk_cursor_over(queue->bytes.items + entry->offset, entry->size);
	return record;
}

void tk_perf_queue_take(struct tk_perf_queue *queue, uint64_t horizon_ns, struct tk_perf_queue *out)
{
	struct tk_perf_queue later = *out;
	later.entries.count = later.bytes.count = later.next = 0;
	*out = *queue;
	size_t taken = 0;
	for (size_t i = 0; i < out->entries.count; i++) {
		const struct tk_perf_queued *entry = &out->entries.items[i];
		if (entry->record.time_ns <= horizon_ns) {
			out->entries.items[taken++] = *entry;
			continue;
		}
		struct tk_perf_record record = with_body(out, entry);
		tk_perf_queue_add(&later, &record, entry->position);
	}
	*queue = later;
	out->entries.count = taken;
	if (taken)
		qsort(out->entries.items, taken, sizeof *out->entries.items, by_time);
}

const struct tk_perf_queued *tk_perf_queue_next(struct tk_perf_queue *queue,
						struct tk_perf_record *out)
{
	if (queue->next == queue->entries.count)
		return NULL;
	const struct tk_perf_queued *entry = &queue->entries.items[queue->next++];
	*out = with_body(queue, entry);
	return entry;
}
