// Names the kernel's addresses in perf.data.
#pragma once

#include "formats/perf_data/metadata.h"
#include "process/address_space.h"
#include "stacks/kernel_frames.h"

// Set `metadata`, and zero the rest.
struct tk_perfdata_kernel {
	struct tk_perfdata_metadata *metadata;

	// perf notes where one symbol was, which tells where the kernel was loaded.
	tk_string_id anchor;
	uint64_t anchor_address;
	uint64_t end; // Of its code.
	tk_string_id build_id;
	// Modules and BPF programs. Each mapping's tag is the id of its path or name, and a program
	// has no path.
	struct tk_address_space *parts;
	struct tk_kernel_frames *symbols; // NULL until they are needed.
	struct tk_map frames;             // By address.
	bool lacks_names;
};

void tk_perfdata_kernel_release(struct tk_perfdata_kernel *kernel);

void tk_perfdata_kernel_map(struct tk_perfdata_kernel *kernel, const struct tk_perf_mmap *mmap);
void tk_perfdata_kernel_add_symbol(struct tk_perfdata_kernel *kernel,
				   const struct tk_perf_ksymbol *symbol);

tk_frame_id tk_perfdata_kernel_frame(struct tk_perfdata_kernel *kernel, uint64_t address);
