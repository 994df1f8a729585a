// Finds segments and dynamic strings, trusting no offset in the file.
#include "agent/system/elf_view.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "agent/system/confinement.h"
#include "wire/program.h"

bool tk_elf_view_open(int fd, struct tk_elf_view *out)
{
	struct stat status = {0};
	Elf64_Ehdr header = {0};
	if (tk_syscall(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH) ||
	    !S_ISREG(status.st_mode) ||
	    tk_syscall(SYS_pread64, fd, &header, sizeof header, 0) != sizeof header ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || !tk_elf_is_native(&header))
		return false;
	size_t size = (size_t)status.st_size;
	if (header.e_phoff > size || header.e_phoff % 8 ||
	    header.e_phnum * sizeof(Elf64_Phdr) > size - header.e_phoff)
		return false;
	long file = tk_syscall(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (file < 0)
		return false;
	*out = (struct tk_elf_view){
		.segments = (const Elf64_Phdr *)(file + (long)header.e_phoff),
		.segment_count = header.e_phnum,
		.file = (const uint8_t *)file,
		.file_size = size,
	};
	return true;
}

void tk_elf_view_close(struct tk_elf_view *view)
{
	if (view->file)
		tk_syscall(SYS_munmap, view->file, view->file_size);
	view->file = NULL;
}

struct tk_window tk_elf_view_segment(const struct tk_elf_view *view, const Elf64_Phdr *segment)
{
	uint64_t start = segment->p_vaddr, size = TK_MIN(segment->p_filesz, segment->p_memsz);
	bool readable = view->file ? segment->p_offset <= view->file_size &&
					     size <= view->file_size - segment->p_offset
				   : segment->p_flags & PF_R;
	if (!readable || start + size < start)
		return (struct tk_window){0};
	return (struct tk_window){start, start + size,
				  view->file ? view->file + segment->p_offset
					     : (const uint8_t *)(view->bias + start)};
}

struct tk_window tk_elf_view_around(const struct tk_elf_view *view, uint64_t address)
{
	for (size_t i = 0; i < view->segment_count; i++) {
		struct tk_window window = tk_elf_view_segment(view, &view->segments[i]);
		if (view->segments[i].p_type == PT_LOAD && tk_window_holds(&window, address, 1))
			return window;
	}
	return (struct tk_window){0};
}

uint64_t tk_elf_view_dynamic(const struct tk_elf_view *view, int64_t tag)
{
	for (size_t i = 0; i < view->segment_count; i++) {
		if (view->segments[i].p_type != PT_DYNAMIC)
			continue;
		struct tk_window table = tk_elf_view_segment(view, &view->segments[i]);
		uint64_t found = 0, value = 0;
		for (uint64_t at = table.start;
		     table.bytes && tk_window_read(&table, at, &found) && found;
		     at += sizeof(Elf64_Dyn))
			if (found == (uint64_t)tag && tk_window_read(&table, at + 8, &value))
				return value;
	}
	return 0;
}

uint64_t tk_elf_view_dynamic_address(const struct tk_elf_view *view, int64_t tag)
{
	// The loader adds the bias to some of them, unless the section is read-only.
	uint64_t address = tk_elf_view_dynamic(view, tag);
	return !view->file && view->bias && address >= view->bias ? address - view->bias : address;
}

struct tk_window tk_elf_view_names(const struct tk_elf_view *view)
{
	uint64_t start = tk_elf_view_dynamic_address(view, DT_STRTAB);
	uint64_t size = tk_elf_view_dynamic(view, DT_STRSZ);
	struct tk_window segment = tk_elf_view_around(view, start);
	if (!size || !tk_window_holds(&segment, start, size))
		return (struct tk_window){0};
	const uint8_t *names = segment.bytes + (start - segment.start);
	return names[size - 1] ? (struct tk_window){0} : (struct tk_window){0, size, names};
}

const char *tk_elf_view_soname(const struct tk_elf_view *view)
{
	struct tk_window names = tk_elf_view_names(view);
	uint64_t at = tk_elf_view_dynamic(view, DT_SONAME);
	return at < names.end ? (const char *)names.bytes + at : "";
}

bool tk_elf_view_is_data(const struct tk_elf_view *view, uint64_t address)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)view->file;
	if (!header || header->e_shoff > view->file_size || header->e_shoff % 8 ||
	    header->e_shnum * sizeof(Elf64_Shdr) > view->file_size - header->e_shoff)
		return false;
	const Elf64_Shdr *sections = (const Elf64_Shdr *)(view->file + header->e_shoff);
	for (size_t i = 0; i < header->e_shnum; i++)
		if (sections[i].sh_flags & SHF_ALLOC && sections[i].sh_type != SHT_NOBITS &&
		    address - sections[i].sh_addr < sections[i].sh_size)
			return !(sections[i].sh_flags & SHF_EXECINSTR);
	return false;
}
