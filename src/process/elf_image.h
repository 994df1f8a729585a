// Reads the parts of an ELF binary that unwinding needs, from its file or from a process that has
// it loaded. Nothing in it is trusted.
#pragma once

#include <sys/types.h>

#include "unwind/target.h"

struct tk_elf_source {
	int fd; // With -1, it is in the memory of `task`, loaded at `bias`.
	pid_t task;
	uint64_t bias;
};

// Addresses are the ELF file's own.
struct tk_elf_image {
	Elf64_Ehdr header;
	Elf64_Phdr *segments; // Release with free().
	uint64_t build_id_address;
	uint8_t build_id[64];
	uint32_t build_id_size;
};

struct tk_elf_tables {
	uint64_t eh_frame_hdr;
	uint64_t eh_frame;
	struct tk_window frames; // Release its bytes with free().
};

// From memory, `header` is the address of the ELF header, and `source->bias` is set.
bool tk_elf_image_open(struct tk_elf_source *source, uint64_t header, struct tk_elf_image *out);

// The build id among ELF notes that are aligned to 4 or 8 bytes; empty if there is none.
struct tk_cursor tk_find_build_id(struct tk_cursor notes, uint64_t alignment);

// The first segment of that type, or NULL.
const Elf64_Phdr *tk_elf_image_segment(const struct tk_elf_image *image, uint32_t type);

// Reads all of `size` bytes from one segment, or fails.
bool tk_elf_image_read(const struct tk_elf_image *image, const struct tk_elf_source *source,
		       uint64_t address, void *out, size_t size);

// Copies the unwind tables. A binary without any has empty ones; false is a failure to read.
bool tk_elf_image_tables(const struct tk_elf_image *image, const struct tk_elf_source *source,
			 struct tk_elf_tables *out);
