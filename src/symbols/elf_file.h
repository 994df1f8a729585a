// One open ELF file. It is mapped, so use it only under symbols/guard.h.
#pragma once

#include <gelf.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/cursor.h"

struct tk_elf_file {
	Elf *elf;
	char *path;
	char *build_id;           // Lower-case hexadecimal; empty if it has none.
	int fd;                   // -1 if the file is in memory.
	struct stat opened;       // As it was when it was opened.
	TK_ARRAY(void *) buffers; // Unpacked contents, freed with the file.
	size_t buffered_bytes;
	TK_ARRAY(struct iovec) mappings; // Unpacked contents mapped from symbols/section_cache.h.
};

// These give NULL for anything but a regular ELF file, and own `fd` or `bytes` even then.
struct tk_elf_file *tk_elf_file_open(const char *path);
struct tk_elf_file *tk_elf_file_adopt(int fd, const char *path);
struct tk_elf_file *tk_elf_file_in_memory(void *bytes, size_t size, const char *path);
void tk_elf_file_destroy(struct tk_elf_file *file);
TK_DEFINE_AUTO(elf_file, struct tk_elf_file)

// Whether it was written to since it was opened. `file` may be NULL.
bool tk_elf_file_changed(const struct tk_elf_file *file);
// Whether these describe one file with one content. Deleting or renaming it changes neither.
bool tk_same_file_state(const struct stat *a, const struct stat *b);

// Never NULL.
const char *tk_elf_section_name(const struct tk_elf_file *file, const GElf_Shdr *header);
// A section that has contents in the file, or NULL. `file` may be NULL.
Elf_Scn *tk_elf_section(const struct tk_elf_file *file, const char *name);
Elf_Scn *tk_elf_section_of_type(const struct tk_elf_file *file, GElf_Word type);
// A section's contents as the file has them. Empty if `section` is NULL.
struct tk_cursor tk_elf_section_bytes(Elf_Scn *section);
// The file's bytes from a virtual address to the end of its segment. Empty if there are none.
struct tk_cursor tk_elf_bytes_at(const struct tk_elf_file *file, uint64_t address);

bool tk_elf_segment(const struct tk_elf_file *file, GElf_Word type, GElf_Phdr *out);
bool tk_elf_has_dwarf(const struct tk_elf_file *file);
// False for a debug file, which describes code that it does not hold. `file` may be NULL.
bool tk_elf_has_code(const struct tk_elf_file *file);
// The lowest address that code may have.
uint64_t tk_elf_code_start(const struct tk_elf_file *file);
unsigned tk_elf_machine(const struct tk_elf_file *file);
