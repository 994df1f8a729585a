// Turns addresses in the kernel into named frames.
#pragma once

#include "profile/kernel_time.h"

// Reads the kernel's symbols, which takes about a tenth of a second.
struct tk_kernel_frames *tk_kernel_frames_create(struct tk_profile *profile);
// The same from a text in the form of /proc/kallsyms, which may be empty. It gives no warning.
struct tk_kernel_frames *tk_kernel_frames_parse(struct tk_profile *profile, struct tk_cursor text);
void tk_kernel_frames_destroy(struct tk_kernel_frames *kernel);

// Where a symbol is, or 0.
uint64_t tk_kernel_symbol_address(const struct tk_kernel_frames *kernel, const char *name);

// For symbols that are from another boot: moves the kernel's own by `distance`, and drops those of
// modules, which are loaded anywhere.
void tk_kernel_frames_relocate(struct tk_kernel_frames *kernel, uint64_t distance);

// Call it when the profile's tables have been emptied.
void tk_kernel_frames_forget(struct tk_kernel_frames *kernel);

// A frame holds only its function's name: the address would tell where this kernel was loaded.
tk_frame_id tk_kernel_frame(struct tk_kernel_frames *kernel, uint64_t address);
