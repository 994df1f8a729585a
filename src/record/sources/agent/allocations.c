// Turns allocation records and the list of frees into events.
#include "record/sources/agent/allocations.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "record/model/events.h"
#include "record/model/streams.h"
#include "record/model/tasks.h"
#include "record/names/generated.h"
#include "record/sources/agent/frames.h"
#include "record/sources/agent/static_allocator.h"
#include "record/system/recording_clock.h"

// No address space has room for a larger block, and no round can lose more samples.
#define MOST_BLOCK_BYTES (UINT64_C(1) << 48)
#define MOST_LOST (UINT64_C(1) << 32)

enum {
	// A program that writes over the list must not keep the recorder trying.
	MOST_TRIES = 1000,
};

static size_t cell_bytes(uint32_t level)
{
	return tk_level_entries(level) * sizeof(struct tk_heap_cell);
}

static void map_level(struct tk_image_heap *heap, uint32_t level, int fd)
{
	void *cells =
		mmap(NULL, cell_bytes(level), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
		     fd, (off_t)(heap->file_offset + tk_level_offset(level)));
	if (cells == MAP_FAILED)
		return;
	madvise(cells, cell_bytes(level), MADV_DONTDUMP);
	heap->cells[level] = cells;
}

void tk_allocations_begin(struct tk_image *image, int fd, size_t file_bytes)
{
	struct tk_image_heap *heap = &image->heap;
	uint32_t levels = *(volatile uint32_t *)&image->shared->heap.levels;
	if (!levels || levels > TK_HEAP_LEVELS || tk_level_offset(levels) > file_bytes)
		return;
	heap->levels = levels;
	heap->file_offset = file_bytes - tk_level_offset(levels);
	for (uint32_t level = 0; image->shared_fd < 0 && level < levels; level++)
		map_level(heap, level, fd);
}

void tk_allocations_release(struct tk_image *image)
{
	struct tk_image_heap *heap = &image->heap;
	for (uint32_t level = 0; level < heap->levels; level++)
		if (heap->cells[level])
			munmap(heap->cells[level], cell_bytes(level));
	tk_map_release(&heap->block_of_cell);
	free(heap->blocks.items);
	free(heap->frees.items);
}

// NULL if there is no such cell.
static struct tk_heap_cell *cell_at(struct tk_image *image, uint32_t cell)
{
	struct tk_image_heap *heap = &image->heap;
	uint32_t level = tk_level_of_cell(cell);
	if (!cell || level >= heap->levels)
		return NULL;
	if (!heap->cells[level] && image->shared_fd >= 0)
		map_level(heap, level, image->shared_fd);
	return heap->cells[level] ? heap->cells[level] + (cell - tk_level_first_cell(level)) : NULL;
}

static uint32_t stream_of(struct tk_recording *recording, struct tk_image *image, uint32_t number)
{
	static const struct {
		const char *name;
		enum tk_stream_kind kind;
	} known[TK_FIRST_POOL] = {
		[TK_HEAP_MALLOC] = {"malloc", TK_STREAM_HEAP},
		[TK_HEAP_MMAP] = {"mmap", TK_STREAM_MAPPINGS},
		[TK_HEAP_PYTHON] = {"Python", TK_STREAM_HEAP},
		[TK_HEAP_JAVA] = {"Java", TK_STREAM_NESTED_HEAP},
	};
	uint32_t *stream = &image->heap.streams[number];
	if (*stream)
		return *stream;
	uint64_t interval = recording->settings.memory_interval;
	if (number < TK_FIRST_POOL)
		return *stream = tk_recording_stream(recording, known[number].name,
						     known[number].kind, interval);
	char name[TK_HEAP_NAME_BYTES + 1] = "";
	memcpy(name, image->shared->heap.names[number], TK_HEAP_NAME_BYTES);
	return *stream = tk_recording_stream(recording, *name ? name : "pool",
					     TK_STREAM_NESTED_HEAP, interval);
}

// The block that has this cell. Its `id` is 0 if there is none.
static struct tk_sampled_block *block_of(struct tk_image_heap *heap, uint32_t cell)
{
	uint32_t *row = tk_map_slot(&heap->block_of_cell, cell);
	if (*row == TK_NONE) {
		*row = (uint32_t)heap->blocks.count;
		TK_PUSH(heap->blocks, {0});
	}
	return &heap->blocks.items[*row];
}

static void emit_free(struct tk_recording *recording, const struct tk_image *image,
		      struct tk_sampled_block block, int64_t time_ns)
{
	if (block.id)
		tk_model_apply(recording,
			       &(struct tk_event){TK_EVENT_FREE, time_ns, image->process->pid,
						  .free = {block.stream, block.id}});
}

// Applies the record to the slot's last stack. `type` may be NULL.
static tk_stack_id read_stack(struct tk_recording *recording, struct tk_image *image,
			      struct tk_slot_allocations *last,
			      const struct tk_allocation_record *record, const char *type)
{
	last->frame_keys.count = record->kept;
	for (size_t i = 0; i < record->count; i++)
		TK_PUSH(last->frame_keys, record->frame_keys[i]);
	bool truncated = record->record.flags & TK_ALLOCATION_TRUNCATED || !last->frame_keys.count;
	bool same = truncated == last->truncated && !tk_generated_has_names(image->process);
	last->truncated = truncated;
	int64_t time_ns = tk_recording_time(recording, record->time_ns);

	struct tk_stack_builder *builder = &last->builder;
	tk_stack_builder_begin(builder, recording->profile, truncated);
	for (size_t depth = same ? tk_stack_builder_repeat(builder, record->kept) : 0;
	     depth < last->frame_keys.count; depth++) {
		tk_frame_id frame = tk_image_frame(recording, image, last->frame_keys.items[depth]);
		tk_stack_builder_push(
			builder, tk_generated_frame(recording, image->process, frame, time_ns));
	}
	if (type)
		tk_stack_builder_push(builder,
				      tk_profile_synthetic_frame(recording->profile, type));
	return tk_stack_builder_top(builder);
}

static bool makes_sense(const struct tk_slot_reader *slot,
			const struct tk_allocation_record *record)
{
	size_t size = record->record.size;
	if (size < sizeof *record || record->count > (size - sizeof *record) / 8)
		return false;
	size_t rest = size - sizeof *record - record->count * sizeof *record->frame_keys;
	return record->record.flags >> TK_ALLOCATION_HEAP_SHIFT < TK_MAX_HEAPS &&
	       record->kept <=
		       TK_MIN(slot->allocations.frame_keys.count, (size_t)TK_MOST_KEPT_FRAMES) &&
	       record->size < MOST_BLOCK_BYTES && record->thinning &&
	       (record->size || !record->interval) &&
	       (!(record->record.flags & TK_ALLOCATION_HAS_TYPE) ||
		memchr(record->frame_keys + record->count, 0, rest));
}

bool tk_allocations_read(struct tk_recording *recording, struct tk_image *image,
			 struct tk_slot_reader *slot, const struct tk_record *header)
{
	const struct tk_allocation_record *record = (const struct tk_allocation_record *)header;
	if (!recording->settings.records_memory || !makes_sense(slot, record) ||
	    !cell_at(image, record->cell)) {
		slot->allocations.frame_keys.count = 0;
		return false;
	}
	struct tk_event event = {TK_EVENT_SAMPLE, tk_recording_time(recording, record->time_ns),
				 .thread = slot->thread};
	const char *type = header->flags & TK_ALLOCATION_HAS_TYPE
				   ? (const char *)(record->frame_keys + record->count)
				   : NULL;
	event.sample.stack = read_stack(recording, image, &slot->allocations, record, type);
	event.sample.stream =
		stream_of(recording, image, header->flags >> TK_ALLOCATION_HEAP_SHIFT);
	event.sample.size = record->size;
	event.sample.weight = tk_sampling_weight(record->size, record->interval) * record->thinning;
	event.sample.block = ++image->heap.last_id;
	image->heap.was_thinned |= record->thinning > 1;

	struct tk_sampled_block *block = block_of(&image->heap, record->cell);
	// Only a program that has written over the lists can have one cell for two blocks.
	emit_free(recording, image, *block, event.time_ns);
	*block = (struct tk_sampled_block){0};
	if (!event.sample.stream)
		return true;
	if (!slot->thread) {
		tk_recording_stream_lost(recording, event.sample.stream, 1);
		return true;
	}
	*block = (struct tk_sampled_block){event.sample.block, event.sample.weight,
					   event.sample.stream};
	tk_model_apply(recording, &event);
	return true;
}

bool tk_allocations_take_frees(struct tk_image *image)
{
	struct tk_image_heap *heap = &image->heap;
	_Atomic uint32_t *list = &image->shared->heap.freed;
	uint32_t next = heap->levels && *list ? atomic_exchange(list, 0) : 0;
	// Each cell is marked as it is passed, so a list that has been made a circle ends too.
	for (struct tk_heap_cell *cell; (cell = cell_at(image, next));) {
		struct tk_sampled_block *block = block_of(heap, next);
		if (block->is_listed)
			break;
		block->is_listed = true;
		TK_PUSH(heap->frees, next);
		next = cell->next;
	}
	for (size_t i = 0; i < heap->frees.count; i++)
		block_of(heap, heap->frees.items[i])->is_listed = false;
	heap->is_damaged |= next != 0;
	return heap->frees.count;
}

// What is left of the mapping goes on as another block, with the same stack.
static void shrink(struct tk_recording *recording, struct tk_image *image,
		   struct tk_sampled_block *block, uint64_t bytes_left, int64_t time_ns)
{
	const struct tk_recorded_process *process = image->process;
	if (!block->id || !process->threads.count || bytes_left >= MOST_BLOCK_BYTES)
		return;
	struct tk_event event = {TK_EVENT_SAMPLE, time_ns, .thread = process->threads.items[0]};
	event.sample.stream = block->stream;
	event.sample.stack = TK_NO_STACK;
	event.sample.size = bytes_left;
	event.sample.weight = block->weight;
	event.sample.block = ++image->heap.last_id;
	event.sample.rest_of = block->id;
	tk_model_apply(recording, &event);
	emit_free(recording, image, *block, time_ns);
	block->id = event.sample.block;
}

// They are still linked to each other, from the newest to the oldest.
static void hand_cells_back(struct tk_image *image)
{
	struct tk_image_heap *heap = &image->heap;
	struct tk_heap_cell *oldest = cell_at(image, heap->frees.items[heap->frees.count - 1]);
	_Atomic uint64_t *list = &image->shared->heap.spare;
	uint64_t spare = *list;
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		oldest->next = (uint32_t)spare;
		if (atomic_compare_exchange_strong(list, &spare,
						   tk_spare_with(spare, heap->frees.items[0])))
			return;
	}
}

static void count_losses(struct tk_recording *recording, struct tk_image *image)
{
	for (uint32_t number = 0; number < TK_MAX_HEAPS; number++) {
		uint64_t total = image->shared->heap.lost[number];
		uint64_t lost = total - image->heap.lost_seen[number];
		image->heap.lost_seen[number] = total;
		image->heap.is_damaged |= lost >= MOST_LOST;
		if (lost && lost < MOST_LOST)
			tk_recording_stream_lost(recording, stream_of(recording, image, number),
						 lost);
	}
}

void tk_allocations_apply_frees(struct tk_recording *recording, struct tk_image *image)
{
	struct tk_image_heap *heap = &image->heap;
	if (!heap->levels || !recording->settings.records_memory) {
		heap->frees.count = 0;
		return;
	}
	for (size_t i = heap->frees.count; i--;) {
		const volatile struct tk_heap_cell *cell = cell_at(image, heap->frees.items[i]);
		int64_t time_ns = tk_recording_time(recording, cell->time_ns);
		uint32_t shrinks = cell->shrinks;
		struct tk_sampled_block *block =
			block_of(heap, shrinks ? shrinks : heap->frees.items[i]);
		if (shrinks) {
			shrink(recording, image, block, cell->bytes_left, time_ns);
		} else {
			emit_free(recording, image, *block, time_ns);
			block->id = 0;
		}
	}
	if (heap->frees.count)
		hand_cells_back(image);
	heap->frees.count = 0;
	count_losses(recording, image);
}

static void warn_of_image(struct tk_recording *recording, const struct tk_image *image)
{
	const struct tk_recorded_process *process = image->process;
	uint32_t gaps = image->shared->heap.gaps;
	if (!image->heap.levels) {
		tk_warn_of_process(recording, process,
				   "has no record of its allocations: its limits on memory or on "
				   "the size of files leave no room for tokay's tables");
		return;
	}
	// A program that reports its own blocks most likely reports that allocator's. CPython has a
	// copy of mimalloc that it does not use.
	bool reports = image->heap.streams[TK_HEAP_PYTHON];
	for (uint32_t number = TK_FIRST_POOL; number < TK_MAX_HEAPS; number++)
		reports |= image->heap.streams[number] != 0;
	const char *allocator = reports && !(gaps & TK_GAP_OWN_MALLOC)
					? NULL
					: tk_static_allocator(recording, image->program_fd);
	if (gaps & TK_GAP_OWN_MALLOC || allocator)
		tk_warn_of_process(recording, process,
				   "has %s linked in statically, so allocations from it are not "
				   "seen, only the memory that it maps; link it as a shared "
				   "library, or report its blocks through libtokay",
				   allocator ? allocator : "a malloc of its own");
	if (image->shared->withdrawn)
		tk_warn_of_process(recording, process,
				   "made tokay's agent withdraw, so its later mappings and the "
				   "allocations of its later threads are missing, and mappings "
				   "that it has unmapped since still count as live");
	else if (gaps & TK_GAP_MAPPINGS)
		tk_warn_of_process(recording, process,
				   "made calls of mmap or munmap that tokay could not follow, so "
				   "its live allocations by mmap may be wrong");
	uint64_t lost = 0;
	for (uint32_t number = 0; number < TK_MAX_HEAPS; number++)
		lost += image->heap.lost_seen[number];
	if (lost && !image->heap.is_damaged)
		tk_warn_of_process(
			recording, process,
			"lost %" PRIu64
			" sample%s of its allocations, so its figures for memory are too low",
			lost, lost == 1 ? "" : "s");
	if (gaps & TK_GAP_RUNTIME_REFUSED)
		tk_warn_of_process(
			recording, process,
			"has no record of its runtime's objects: another profiler samples "
			"them, or a limit on memory leaves no room to follow them");
	if (image->heap.is_damaged)
		tk_warn_of_process(recording, process,
				   "wrote over tokay's list of frees, so some allocations that it "
				   "freed may count as live");
	if (image->heap.was_thinned)
		tk_warn_of_process(recording, process,
				   "made allocations so fast that for a while tokay sampled fewer "
				   "of them; the stated errors allow for that");
}

// An agent that was only late ends the time without it as an exec does, and has missed nothing.
static bool lacked_agent(const struct tk_recording *recording,
			 const struct tk_recorded_process *process)
{
	bool has_ended = tk_process_is_ending(recording, process);
	return process->reason && process->method > TK_METHOD_AGENT &&
	       (has_ended || strcmp(process->reason, TK_SILENT_AGENT) != 0);
}

void tk_allocations_warn(struct tk_recording *recording, const struct tk_recorded_process *process)
{
	if (!recording->settings.records_memory)
		return;
	// So that a recording without one sample still shows that allocations were asked for.
	tk_recording_stream(recording, "malloc", TK_STREAM_HEAP,
			    recording->settings.memory_interval);
	if (process->image)
		warn_of_image(recording, process->image);
	else if (lacked_agent(recording, process))
		tk_warn_of_process(recording, process,
				   "has no record of its allocations, which need tokay's agent: %s",
				   process->reason);
}
