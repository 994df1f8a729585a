// One open ELF file.
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "symbols/build_id.h"

static struct tk_elf_file *create(int fd, const char *path)
{
	elf_version(EV_CURRENT);
	struct tk_elf_file *file = TK_NEW(struct tk_elf_file, 1);
	file->fd = fd;
	file->path = tk_strdup(path);
	return file;
}

static struct tk_elf_file *identify(struct tk_elf_file *file)
{
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) {
		tk_elf_file_destroy(file);
		return NULL;
	}
	const void *id = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
	file->build_id = tk_build_id_text(id, size > 0 ? (size_t)size : 0);
	return file;
}

struct tk_elf_file *tk_elf_file_adopt(int fd, const char *path)
{
	if (fd < 0)
		return NULL;
	struct tk_elf_file *file = create(fd, path);
	if (!fstat(fd, &file->opened) && S_ISREG(file->opened.st_mode))
		file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	return identify(file);
}

struct tk_elf_file *tk_elf_file_open(const char *path)
{
	// A profile may name any path, and opening a pipe or a device can block or do things.
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	return tk_elf_file_adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
}

struct tk_elf_file *tk_elf_file_in_memory(void *bytes, size_t size, const char *path)
{
	struct tk_elf_file *file = create(-1, path);
	TK_PUSH(file->buffers, bytes);
	file->buffered_bytes = size;
	file->elf = elf_memory(bytes, size);
	return identify(file);
}

void tk_elf_file_destroy(struct tk_elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	for (size_t i = 0; i < file->buffers.count; i++)
		free(file->buffers.items[i]);
	free(file->buffers.items);
	for (size_t i = 0; i < file->mappings.count; i++)
		munmap(file->mappings.items[i].iov_base, file->mappings.items[i].iov_len);
	free(file->mappings.items);
	free(file->build_id);
	free(file->path);
	free(file);
}

bool tk_same_file_state(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool tk_elf_file_changed(const struct tk_elf_file *file)
{
	struct stat now;
	return file && file->fd >= 0 &&
	       (fstat(file->fd, &now) || !tk_same_file_state(&now, &file->opened));
}

const char *tk_elf_section_name(const struct tk_elf_file *file, const GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	const char *name = elf_strptr(file->elf, names, header->sh_name);
	return name ? name : "";
}

Elf_Scn *tk_elf_section(const struct tk_elf_file *file, const char *name)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(tk_elf_section_name(file, &header), name))
			return section;
	return NULL;
}

Elf_Scn *tk_elf_section_of_type(const struct tk_elf_file *file, GElf_Word type)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			return section;
	return NULL;
}

struct tk_cursor tk_elf_section_bytes(Elf_Scn *section)
{
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	return data && data->d_buf ? tk_cursor_over(data->d_buf, data->d_size)
				   : tk_cursor_over(NULL, 0);
}

struct tk_cursor tk_elf_bytes_at(const struct tk_elf_file *file, uint64_t address)
{
	size_t size = 0;
	const char *image = elf_rawfile(file->elf, &size);
	GElf_Phdr segment;
	for (int i = 0; image && gelf_getphdr(file->elf, i, &segment); i++) {
		uint64_t within = address - segment.p_vaddr;
		if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
		    segment.p_offset <= size && segment.p_filesz <= size - segment.p_offset)
			return tk_cursor_over(image + segment.p_offset + within,
					      segment.p_filesz - within);
	}
	return tk_cursor_over(NULL, 0);
}

bool tk_elf_segment(const struct tk_elf_file *file, GElf_Word type, GElf_Phdr *out)
{
	for (int i = 0; gelf_getphdr(file->elf, i, out); i++)
		if (out->p_type == type)
			return true;
	return false;
}

bool tk_elf_has_dwarf(const struct tk_elf_file *file)
{
	return tk_elf_section(file, ".debug_info") || tk_elf_section(file, ".zdebug_info");
}

static bool first_code_section(const struct tk_elf_file *file, GElf_Shdr *out)
{
	bool found = false;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (!found || header.sh_addr < out->sh_addr)
			*out = header;
		found = true;
	}
	return found;
}

bool tk_elf_has_code(const struct tk_elf_file *file)
{
	GElf_Shdr header;
	return file && (!first_code_section(file, &header) || header.sh_type != SHT_NOBITS);
}

uint64_t tk_elf_code_start(const struct tk_elf_file *file)
{
	GElf_Shdr header;
	return first_code_section(file, &header) ? header.sh_addr : 0;
}

unsigned tk_elf_machine(const struct tk_elf_file *file)
{
	GElf_Ehdr header;
	return gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
}
