// Reads an image's sampled allocations and their frees. See wire/heap.h.
#pragma once

#include "record/sources/agent/state.h"

// `fd` is the image's shared file, of `file_bytes`.
void tk_allocations_begin(struct tk_image *image, int fd, size_t file_bytes);
void tk_allocations_release(struct tk_image *image);

// A free may be read only after its allocation. So a round takes the list of frees first, then
// reads every slot, and then applies the list. The first returns whether there are any.
bool tk_allocations_take_frees(struct tk_image *image);
// False if the record makes no sense.
bool tk_allocations_read(struct tk_recording *recording, struct tk_image *image,
			 struct tk_slot_reader *slot, const struct tk_record *record);
void tk_allocations_apply_frees(struct tk_recording *recording, struct tk_image *image);

// The process's program is ending. Says what of its allocations could not be seen, if anything.
void tk_allocations_warn(struct tk_recording *recording, const struct tk_recorded_process *process);
