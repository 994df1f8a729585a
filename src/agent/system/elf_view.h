// Reads an ELF file, either from a mapping of the whole file or where the loader has put it.
#pragma once

#include <elf.h>
#include <stddef.h>

#include "unwind/target.h"

// The headers and code of an ELF file, wherever they can be read.
struct tk_elf_view {
	const Elf64_Phdr *segments;
	size_t segment_count;
	const uint8_t *file; // The mapped file. With NULL, it is read where it is loaded,
	uintptr_t bias;      // at this distance from its ELF addresses.
	size_t file_size;
};

// Maps the file. False if it is not an ELF file for this processor, or there is no room.
bool tk_elf_view_open(int fd, struct tk_elf_view *out);
void tk_elf_view_close(struct tk_elf_view *view);

// The part of a segment that comes from the file, at its ELF addresses. May be empty.
struct tk_window tk_elf_view_segment(const struct tk_elf_view *view, const Elf64_Phdr *segment);

// The same for the loadable segment that holds `address`.
struct tk_window tk_elf_view_around(const struct tk_elf_view *view, uint64_t address);

// The value of an entry of the dynamic section, or 0. The second is for an ELF address.
uint64_t tk_elf_view_dynamic(const struct tk_elf_view *view, int64_t tag);
uint64_t tk_elf_view_dynamic_address(const struct tk_elf_view *view, int64_t tag);

// The dynamic string table, which starts at 0 and ends in a zero. May be empty.
struct tk_window tk_elf_view_names(const struct tk_elf_view *view);

// The name by which others link to it, or "".
const char *tk_elf_view_soname(const struct tk_elf_view *view);

// Whether the file's section headers put this ELF address in a section that is not code. Older
// linkers put read-only data in the same segment as the code.
bool tk_elf_view_is_data(const struct tk_elf_view *view, uint64_t address);
