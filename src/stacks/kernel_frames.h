// Turns addresses in the kernel into named frames.
#pragma once

#include "profile/profile.h"

// Reads the kernel's symbols, which takes about a tenth of a second.
struct tk_kernel_frames *tk_kernel_frames_create(struct tk_profile *profile);
void tk_kernel_frames_destroy(struct tk_kernel_frames *kernel);

// Call it when the profile's tables have been emptied.
void tk_kernel_frames_forget(struct tk_kernel_frames *kernel);

// A frame holds only its function's name: the address would tell where this kernel was loaded.
tk_frame_id tk_kernel_frame(struct tk_kernel_frames *kernel, uint64_t address);
