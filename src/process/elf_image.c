// ELF headers, the build id and unwind tables, read piece by piece. libelf would need the whole
// file, which a process's memory does not hold.
#include "process/elf_image.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "process/memory.h"
#include "unwind/fde.h"

enum {
	MAX_SEGMENTS = 256,
	MAX_TABLE_BYTES = 256 << 20
};

// `position` is an offset in the file, or an address in the process.
static bool read_at(const struct tk_elf_source *source, uint64_t position, void *out, size_t size)
{
	ssize_t got = source->fd >= 0 ? pread(source->fd, out, size, (off_t)position)
				      : tk_remote_read(source->task, position, out, size);
	return got >= 0 && (size_t)got == size;
}

const Elf64_Phdr *tk_elf_image_segment(const struct tk_elf_image *image, uint32_t type)
{
	for (unsigned i = 0; i < image->header.e_phnum; i++)
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	return NULL;
}

// The loaded segment whose bytes in the file include `address`, or NULL.
static const Elf64_Phdr *segment_at(const struct tk_elf_image *image, uint64_t address)
{
	for (unsigned i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool tk_elf_image_read(const struct tk_elf_image *image, const struct tk_elf_source *source,
		       uint64_t address, void *out, size_t size)
{
	const Elf64_Phdr *segment = segment_at(image, address);
	if (!segment || size > segment->p_filesz - (address - segment->p_vaddr))
		return false;
	uint64_t shift = source->fd >= 0 ? segment->p_offset - segment->p_vaddr : source->bias;
	return read_at(source, address + shift, out, size);
}

struct tk_cursor tk_find_build_id(struct tk_cursor notes, uint64_t alignment)
{
	uint64_t padding = alignment == 8 ? 7 : 3;
	while (!notes.failed) {
		uint32_t name_size = tk_cursor_u32(&notes);
		uint32_t id_size = tk_cursor_u32(&notes);
		uint32_t type = tk_cursor_u32(&notes);
		const uint8_t *name = tk_cursor_bytes(&notes, name_size);
		tk_cursor_bytes(&notes, -tk_cursor_offset(&notes) & padding);
		struct tk_cursor id = tk_cursor_take(&notes, id_size);
		if (!id.failed && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4))
			return id;
		tk_cursor_bytes(&notes, -tk_cursor_offset(&notes) & padding);
	}
	return tk_cursor_over(NULL, 0);
}

static void find_build_id(struct tk_elf_image *image, const struct tk_elf_source *source,
			  const Elf64_Phdr *notes)
{
	uint8_t bytes[1024];
	size_t size = TK_MIN(notes->p_filesz, sizeof bytes);
	if (!tk_elf_image_read(image, source, notes->p_vaddr, bytes, size))
		return;
	struct tk_cursor id = tk_find_build_id(tk_cursor_over(bytes, size), notes->p_align);
	if (!tk_cursor_left(&id) || tk_cursor_left(&id) > sizeof image->build_id)
		return;
	image->build_id_size = (uint32_t)tk_cursor_left(&id);
	memcpy(image->build_id, id.at, image->build_id_size);
	image->build_id_address = notes->p_vaddr + tk_cursor_offset(&id);
}

bool tk_elf_image_open(struct tk_elf_source *source, uint64_t header, struct tk_elf_image *out)
{
	struct tk_elf_image image = {0};
	const Elf64_Ehdr *elf = &image.header;
	if (!read_at(source, header, &image.header, sizeof *elf) ||
	    memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_ident[EI_CLASS] != ELFCLASS64 ||
	    elf->e_phentsize != sizeof(Elf64_Phdr) || elf->e_phnum > MAX_SEGMENTS)
		return false;

	image.segments = TK_NEW(Elf64_Phdr, elf->e_phnum);
	const Elf64_Phdr *first = NULL;
	if (read_at(source, header + elf->e_phoff, image.segments,
		    elf->e_phnum * sizeof(Elf64_Phdr)))
		first = tk_elf_image_segment(&image, PT_LOAD);
	if (!first) {
		free(image.segments);
		return false;
	}
	source->bias = header + first->p_offset - first->p_vaddr;
	for (unsigned i = 0; i < elf->e_phnum && !image.build_id_size; i++)
		if (image.segments[i].p_type == PT_NOTE)
			find_build_id(&image, source, &image.segments[i]);
	*out = image;
	return true;
}

// A static executable has no .eh_frame_hdr, so only its section headers tell of .eh_frame.
static bool find_eh_frame(const struct tk_elf_image *image, const struct tk_elf_source *source,
			  Elf64_Shdr *out)
{
	const Elf64_Ehdr *elf = &image->header;
	Elf64_Shdr names;
	if (source->fd < 0 ||
	    !read_at(source, elf->e_shoff + elf->e_shstrndx * sizeof names, &names, sizeof names))
		return false;
	for (unsigned i = 0; i < elf->e_shnum; i++) {
		char name[sizeof ".eh_frame"];
		if (!read_at(source, elf->e_shoff + i * sizeof *out, out, sizeof *out))
			return false;
		if (read_at(source, names.sh_offset + out->sh_name, name, sizeof name) &&
		    !memcmp(name, ".eh_frame", sizeof name))
			return true;
	}
	return false;
}

static bool copy_window(const struct tk_elf_image *image, const struct tk_elf_source *source,
			uint64_t start, uint64_t end, struct tk_window *out)
{
	if (end - start > MAX_TABLE_BYTES)
		return false;
	TK_AUTO(free) uint8_t *bytes = tk_realloc(NULL, end - start, 1);
	if (!tk_elf_image_read(image, source, start, bytes, end - start))
		return false;
	*out = (struct tk_window){start, end, TK_TAKE(bytes)};
	return true;
}

// The segment around the tables may hold far more constants than tables, so find where they end.
static uint64_t find_tables_end(const struct tk_elf_image *image,
				const struct tk_elf_source *source,
				const struct tk_fde_index *index)
{
	uint64_t last = 0;
	for (uint64_t i = 0; i < index->count; i++)
		last = TK_MAX(last, tk_fde_index_entry(index, i));
	uint32_t length;
	if (!index->count || !tk_elf_image_read(image, source, last, &length, sizeof length))
		return UINT64_MAX;
	return last + sizeof length + length;
}

bool tk_elf_image_tables(const struct tk_elf_image *image, const struct tk_elf_source *source,
			 struct tk_elf_tables *out)
{
	*out = (struct tk_elf_tables){0};
	const Elf64_Phdr *header = tk_elf_image_segment(image, PT_GNU_EH_FRAME);
	if (!header) {
		Elf64_Shdr section;
		if (!find_eh_frame(image, source, &section))
			return true;
		out->eh_frame = section.sh_addr;
		return copy_window(image, source, section.sh_addr,
				   section.sh_addr + section.sh_size, &out->frames);
	}

	struct tk_window window;
	if (!copy_window(image, source, header->p_vaddr, header->p_vaddr + header->p_filesz,
			 &window))
		return false;
	TK_AUTO(free) const uint8_t *header_bytes = window.bytes;
	struct tk_fde_index index;
	if (!tk_fde_index_open(&window, window.start, &index))
		return true;

	const Elf64_Phdr *segment = segment_at(image, window.start);
	uint64_t start = TK_MAX(TK_MIN(index.eh_frame, window.start), segment->p_vaddr);
	uint64_t end = TK_MAX(find_tables_end(image, source, &index), window.end);
	out->eh_frame_hdr = window.start;
	return copy_window(image, source, start, TK_MIN(end, segment->p_vaddr + segment->p_filesz),
			   &out->frames);
}
