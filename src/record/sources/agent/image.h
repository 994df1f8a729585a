// Maps an image's shared memory, and holds the descriptors that its agent has sent.
#pragma once

#include "record/sources/agent/state.h"
#include "wire/message.h"

// Takes those of `fds` that it keeps, leaving -1. NULL if the memory is not what an agent makes.
struct tk_image *tk_image_create(struct tk_recorded_process *process,
				 const struct tk_message *hello, int fds[TK_FD_COUNT]);
void tk_image_destroy(struct tk_image *image);

// Keeps an adopted thread's perf event, leaving -1, unless the image does without them.
void tk_image_add_perf(struct tk_image *image, int *fd);

// Keeps the file of a library that the program has just loaded, leaving -1.
void tk_image_add_module_file(struct tk_image *image, uint32_t module, int *fd);

// Ends, or pauses and resumes, the perf events that make the agent take samples.
void tk_image_close_timers(struct tk_image *image);
void tk_image_enable_timers(struct tk_image *image, bool enabled);

// Adds a reader for each slot that has come into use.
void tk_image_find_slots(struct tk_image *image);

// See record/output/rotation.h.
void tk_image_remap(struct tk_image *image, struct tk_copier *copier);
