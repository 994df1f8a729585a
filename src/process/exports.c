// Writes an ELF file from what the dynamic loader needs of a library, and so has in memory.
#include "process/exports.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/write.h"
#include "process/seccomp.h"

enum {
	MOST_DYNAMIC_ENTRIES = 1024,
	MOST_TABLE_BYTES = 256 << 20,
};

enum section {
	NO_SECTION,
	SYMBOLS,
	NAMES,
	NOTE,
	SECTION_COUNT
};

struct dynamic {
	uint64_t symbols;
	uint64_t symbols_end;
	uint64_t names;
	uint64_t names_size;
};

static bool points_to_table(int64_t tag)
{
	return tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH ||
	       tag == DT_VERSYM || tag == DT_VERDEF || tag == DT_VERNEED || tag == DT_RELA;
}

// No entry gives the size of the symbol table, but every linker puts another of these tables next.
static bool read_dynamic(const struct tk_elf_image *image, const struct tk_elf_source *memory,
			 struct dynamic *out)
{
	const Elf64_Phdr *segment = tk_elf_image_segment(image, PT_DYNAMIC);
	size_t count = TK_MIN(segment ? segment->p_filesz / sizeof(Elf64_Dyn) : 0,
			      (size_t)MOST_DYNAMIC_ENTRIES);
	TK_AUTO(free) Elf64_Dyn *entries = TK_NEW(Elf64_Dyn, count);
	if (!count ||
	    !tk_elf_image_read(image, memory, segment->p_vaddr, entries, count * sizeof *entries))
		return false;
	*out = (struct dynamic){.symbols_end = UINT64_MAX};
	for (Elf64_Dyn *entry = entries; entry < entries + count; entry++) {
		// glibc relocates some of them in place.
		if (points_to_table(entry->d_tag) && entry->d_un.d_ptr >= memory->bias)
			entry->d_un.d_ptr -= memory->bias;
		out->symbols = entry->d_tag == DT_SYMTAB ? entry->d_un.d_ptr : out->symbols;
		out->names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : out->names;
		out->names_size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : out->names_size;
	}
	for (const Elf64_Dyn *entry = entries; entry < entries + count; entry++)
		if (points_to_table(entry->d_tag) && entry->d_un.d_ptr > out->symbols)
			out->symbols_end = TK_MIN(out->symbols_end, entry->d_un.d_ptr);
	return out->symbols_end - out->symbols < MOST_TABLE_BYTES &&
	       out->names_size < MOST_TABLE_BYTES;
}

// Appends room for `size` bytes, and returns where it starts.
static size_t append(struct tk_buffer *file, size_t size)
{
	size_t offset = file->size, padded = (size + 7) & -(size_t)8;
	memset(tk_buffer_reserve(file, padded), 0, padded);
	file->size += padded;
	return offset;
}

static bool copy_section(struct tk_buffer *file, const struct tk_elf_image *image,
			 const struct tk_elf_source *memory, Elf64_Shdr *section)
{
	section->sh_offset = append(file, section->sh_size);
	return !section->sh_size ||
	       tk_elf_image_read(image, memory, section->sh_addr, file->data + section->sh_offset,
				 section->sh_size);
}

// The unwind tables tell where functions with no name start, so that each is one row.
static void copy_unwind_tables(struct tk_buffer *file, const struct tk_elf_image *image,
			       const struct tk_elf_source *memory, Elf64_Phdr segments[2])
{
	struct tk_elf_tables tables;
	if (!tk_elf_image_tables(image, memory, &tables) || !tables.frames.bytes)
		return;
	TK_AUTO(free) const uint8_t *bytes = tables.frames.bytes;
	size_t size = tables.frames.end - tables.frames.start, offset = append(file, size);
	memcpy(file->data + offset, bytes, size);
	segments[0] = (Elf64_Phdr){.p_type = PT_LOAD,
				   .p_offset = offset,
				   .p_vaddr = tables.frames.start,
				   .p_filesz = size};
	segments[1] = (Elf64_Phdr){.p_type = PT_GNU_EH_FRAME, .p_vaddr = tables.eh_frame_hdr};
}

static int write_memfd(const struct tk_buffer *file)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) || file->size >= limit.rlim_cur)
		return -1;
	int fd = (int)tk_optional_syscall(SYS_memfd_create, "tokay-exports", MFD_CLOEXEC);
	TK_AUTO(error) struct tokay_error *error = tk_write_all(fd, file->data, file->size);
	if (error)
		tk_auto_close(&fd);
	return error ? -1 : fd;
}

struct tk_binary_file *tk_rescue_exports(const struct tk_elf_image *image,
					 const struct tk_elf_source *memory)
{
	struct dynamic dynamic;
	if (!read_dynamic(image, memory, &dynamic))
		return NULL;
	size_t note_head = sizeof(Elf64_Nhdr) + sizeof "GNU";
	size_t symbol_count = (dynamic.symbols_end - dynamic.symbols) / sizeof(Elf64_Sym);
	struct {
		Elf64_Ehdr file;
		Elf64_Phdr segments[2];
		Elf64_Shdr sections[SECTION_COUNT];
	} headers = {
		.file = image->header,
		.sections[SYMBOLS] = {.sh_type = SHT_DYNSYM,
				      .sh_addr = dynamic.symbols,
				      .sh_size = symbol_count * sizeof(Elf64_Sym),
				      .sh_link = NAMES,
				      .sh_entsize = sizeof(Elf64_Sym)},
		.sections[NAMES] = {.sh_type = SHT_STRTAB,
				    .sh_addr = dynamic.names,
				    .sh_size = dynamic.names_size},
		.sections[NOTE] = {.sh_type = SHT_NOTE,
				   .sh_addr = image->build_id_address - note_head,
				   .sh_size = image->build_id_size
						      ? note_head + image->build_id_size
						      : 0},
	};
	headers.file.e_phoff = sizeof headers.file;
	headers.file.e_phnum = TK_COUNT(headers.segments);
	headers.file.e_shoff = sizeof headers.file + sizeof headers.segments;
	headers.file.e_shentsize = sizeof(Elf64_Shdr);
	headers.file.e_shnum = SECTION_COUNT;
	headers.file.e_shstrndx = NAMES; // Its first string is empty, and so each section's name.

	TK_AUTO(buffer) struct tk_buffer file = {0};
	append(&file, sizeof headers);
	for (int section = SYMBOLS; section < SECTION_COUNT; section++)
		if (!copy_section(&file, image, memory, &headers.sections[section]))
			return NULL;
	copy_unwind_tables(&file, image, memory, headers.segments);
	memcpy(file.data, &headers, sizeof headers);
	int fd = write_memfd(&file);
	return fd < 0 ? NULL
		      : tk_binary_file_stand_in(TK_FILE_EXPORTS, fd,
						tk_hash_bytes(file.data, file.size));
}
