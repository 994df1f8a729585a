// Maps an image's shared memory, and keeps its descriptors.
#include "record/sources/agent/image.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "process/binary_file.h"
#include "record/sources/agent/allocations.h"
#include "record/sources/agent/annotations.h"
#include "record/sources/agent/calls.h"
#include "record/system/limits.h"

static int take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

struct tk_image *tk_image_create(struct tk_recorded_process *process,
				 const struct tk_message *hello, int fds[TK_FD_COUNT])
{
	// Memory that could shrink would raise SIGBUS.
	struct stat status;
	int seals = fcntl(fds[TK_FD_SHARED], F_GET_SEALS);
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fds[TK_FD_SHARED], &status) ||
	    (size_t)status.st_size < tk_shared_bytes(1))
		return NULL;
	uint32_t slots = (uint32_t)TK_MIN(((size_t)status.st_size - tk_shared_bytes(0)) /
						  sizeof(struct tk_slot),
					  (size_t)TK_MAX_SLOTS);
	// The file is gigabytes long. Mapping all of it is cheapest, but not under `ulimit -v`.
	bool in_pieces = tk_address_space_is_limited();
	size_t bytes = tk_shared_bytes(in_pieces ? 0 : slots);
	void *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
			    fds[TK_FD_SHARED], 0);
	if (shared == MAP_FAILED)
		return NULL;
	madvise(shared, bytes, MADV_DONTDUMP);

	struct tk_image *image = TK_NEW(struct tk_image, 1);
	image->process = process;
	image->shared = shared;
	image->slot_count = slots;
	image->shared_fd = in_pieces ? take(&fds[TK_FD_SHARED]) : -1;
	tk_allocations_begin(image, fds[TK_FD_SHARED], (size_t)status.st_size);
	image->perf_fd = take(&fds[TK_FD_PERF]);
	image->program_fd = take(&fds[TK_FD_PROGRAM]);
	image->folder = tk_strdup(hello->path);
	return image;
}

void tk_image_add_perf(struct tk_image *image, int *fd)
{
	if (image->perf_fd >= 0 && *fd >= 0)
		TK_PUSH(image->adopted_perf_fds, take(fd));
}

void tk_image_add_module_file(struct tk_image *image, uint32_t module, int *fd)
{
	if (module >= TK_MAX_MODULES || *fd < 0)
		return;
	struct tk_binary_file *file = tk_binary_file_preserve(take(fd));
	// The system's libraries can be found again by name.
	if (file && file->path && tk_is_system_path(file->path) && tk_binary_files_are_crowded())
		tk_binary_file_destroy(TK_TAKE(file));
	while (image->module_files.count <= module)
		TK_PUSH(image->module_files, NULL);
	tk_binary_file_destroy(image->module_files.items[module]);
	image->module_files.items[module] = file;
}

void tk_image_close_timers(struct tk_image *image)
{
	tk_auto_close(&image->perf_fd);
	image->perf_fd = -1;
	for (size_t i = 0; i < image->adopted_perf_fds.count; i++)
		close(image->adopted_perf_fds.items[i]);
	TK_CLEAR(image->adopted_perf_fds);
}

void tk_image_enable_timers(struct tk_image *image, bool enabled)
{
	unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	if (image->perf_fd >= 0)
		ioctl(image->perf_fd, request, 0);
	for (size_t i = 0; i < image->adopted_perf_fds.count; i++)
		ioctl(image->adopted_perf_fds.items[i], request, 0);
}

static void release_slot(const struct tk_image *image, struct tk_slot_reader *slot)
{
	if (image->shared_fd >= 0)
		munmap(slot->slot, TK_PAGE_BYTES);
	tk_ring_unmap(&slot->samples);
	tk_ring_unmap(&slot->events);
	tk_ring_unmap(&slot->calls);
	free(slot->allocations.frame_keys.items);
	tk_stack_builder_reset(&slot->allocations.builder);
	free(slot->frames.items);
	tk_stack_builder_reset(&slot->builder);
}

void tk_image_destroy(struct tk_image *image)
{
	if (!image)
		return;
	munmap(image->shared, tk_shared_bytes(image->shared_fd < 0 ? image->slot_count : 0));
	if (image->runtimes.names)
		munmap(image->runtimes.names, TK_NAMES_BYTES);
	tk_image_close_timers(image);
	for (size_t i = 0; i < image->slots.count; i++)
		release_slot(image, &image->slots.items[i]);
	for (size_t i = 0; i < image->module_files.count; i++)
		tk_binary_file_destroy(image->module_files.items[i]);
	free(image->module_files.items);
	tk_auto_close(&image->shared_fd);
	tk_auto_close(&image->program_fd);
	free(image->folder);
	free(image->slots.items);
	free(image->renames.items);
	free(image->sample_copy.items);
	free(image->event_copy.items);
	tk_annotations_release(&image->annotations);
	tk_allocations_release(image);
	tk_map_release(&image->libraries);
	tk_map_release(&image->frames);
	tk_script_files_release(&image->script_files);
	free(image);
}

static struct tk_ring_reader ring_reader(const struct tk_image *image, struct tk_ring *ring,
					 size_t offset, uint32_t capacity)
{
	if (image->shared_fd >= 0)
		return (struct tk_ring_reader){ring, NULL, capacity, &image->shared_fd, offset};
	return (struct tk_ring_reader){ring, (uint8_t *)image->shared + offset, capacity};
}

static bool add_slot(struct tk_image *image, uint32_t index)
{
	size_t start = tk_shared_bytes(index);
	struct tk_slot *slot = image->shared_fd < 0
				       ? &image->shared->slots[index]
				       : mmap(NULL, TK_PAGE_BYTES, PROT_READ | PROT_WRITE,
					      MAP_SHARED, image->shared_fd, (off_t)start);
	if (slot == MAP_FAILED)
		return false;
	struct tk_slot_reader reader = {
		.slot = slot,
		.samples = ring_reader(image, &slot->samples,
				       start + offsetof(struct tk_slot, sample_data),
				       TK_SAMPLE_RING_BYTES),
		.events = ring_reader(image, &slot->events,
				      start + offsetof(struct tk_slot, event_data),
				      TK_EVENT_RING_BYTES),
		.calls = ring_reader(image, &slot->calls,
				     start + offsetof(struct tk_slot, call_data),
				     TK_CALL_RING_BYTES),
	};
	TK_PUSH(image->slots, reader);
	return true;
}

void tk_image_find_slots(struct tk_image *image)
{
	uint64_t changes = image->shared->slot_changes;
	if (changes == image->slot_changes)
		return;
	image->slot_changes = changes;
	for (uint32_t word = 0; word < TK_COUNT(image->slots_known); word++) {
		uint64_t fresh = image->shared->slots_used[word] & ~image->slots_known[word];
		for (; fresh; fresh &= fresh - 1) {
			uint32_t index = word * 64 + (uint32_t)__builtin_ctzll(fresh);
			if (index >= image->slot_count || add_slot(image, index))
				image->slots_known[word] |= UINT64_C(1) << index % 64;
			else
				image->slot_changes = changes - 1;
		}
	}
}

void tk_image_remap(struct tk_image *image, struct tk_copier *copier)
{
	tk_annotations_remap(&image->annotations, copier);
	tk_map_release(&image->frames);
	// Their files may be gone by now.
	for (size_t i = 0; i < image->libraries.entries.count; i++) {
		uint32_t *library = &image->libraries.entries.items[i].value;
		*library = tk_copy_library(copier, (tk_library_id){*library}).i;
	}
	for (size_t i = 0; i < image->slots.count; i++) {
		struct tk_slot_reader *slot = &image->slots.items[i];
		tk_stack_builder_reset(&slot->builder);
		tk_stack_builder_reset(&slot->allocations.builder);
		tk_calls_remap_stacks(slot, copier);
		if (!slot->thread)
			slot->frames.count = 0;
		for (size_t k = 0; k < slot->frames.count; k++)
			slot->frames.items[k] = tk_copy_frame(copier, slot->frames.items[k]);
	}
}
