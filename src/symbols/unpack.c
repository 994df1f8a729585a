// Unpacks the compressed parts of an ELF file.
#include "symbols/unpack.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include "symbols/section_cache.h"

#define MAX_SECTION_BYTES UINT32_MAX

enum {
	COMPRESSED_WITH_ZSTD = 2, // Older elf.h files lack ELFCOMPRESS_ZSTD.
	MAX_MINI_DEBUG_BYTES = 1 << 30,
};

static bool is_needed(const char *debug_suffix)
{
	static const char *const needed[] = {"abbrev", "addr",     "aranges",    "info",
					     "line",   "line_str", "ranges",     "rnglists",
					     "str",    "types",    "str_offsets"};
	for (size_t i = 0; i < TK_COUNT(needed); i++)
		if (!strcmp(debug_suffix, needed[i]))
			return true;
	return false;
}

static bool inflate_all(struct tk_cursor in, void *out, size_t size)
{
	if (tk_cursor_left(&in) > MAX_SECTION_BYTES)
		return false;
	TK_AUTO(free) struct inflate_state *state = TK_NEW(struct inflate_state, 1);
	isal_inflate_init(state);
	state->crc_flag = ISAL_ZLIB;
	state->next_in = (uint8_t *)in.at;
	state->avail_in = (uint32_t)tk_cursor_left(&in);
	state->next_out = out;
	state->avail_out = (uint32_t)size;
	return isal_inflate_stateless(state) == ISAL_DECOMP_OK && !state->avail_out;
}

// The result lasts as long as `file`. NULL if the section is damaged.
static void *unpack(struct tk_elf_file *file, struct tk_cursor in, unsigned method, size_t size)
{
	bool caches = tk_section_cache_takes(file->path, size);
	void *bytes = caches ? tk_section_cache_map(in, size) : NULL;
	if (bytes) {
		TK_PUSH(file->mappings, {bytes, size});
		return bytes;
	}
	// The size is the file's claim, so a failure here is bad input and not a lack of memory.
	if (size > MAX_SECTION_BYTES || !(bytes = malloc(size + 1)))
		return NULL;
	TK_PUSH(file->buffers, bytes);
	file->buffered_bytes += size;

	bool whole = method == COMPRESSED_WITH_ZSTD
			     ? ZSTD_decompress(bytes, size, in.at, tk_cursor_left(&in)) == size
			     : method == ELFCOMPRESS_ZLIB && inflate_all(in, bytes, size);
	if (whole && caches)
		tk_section_cache_add(in, bytes, size);
	return whole ? bytes : NULL;
}

static bool unpack_section(struct tk_elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	GElf_Chdr packing;
	Elf_Data *data = elf_getdata(section, NULL);
	if (!data || !gelf_getchdr(section, &packing))
		return false;
	struct tk_cursor in = tk_cursor_over(data->d_buf, data->d_size);
	tk_cursor_bytes(&in, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
	size_t size = packing.ch_size;
	void *bytes = unpack(file, in, packing.ch_type, size);
	if (!bytes)
		return false;
	*data = (Elf_Data){.d_buf = bytes, .d_size = size, .d_version = EV_CURRENT, .d_align = 1};
	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(section, header);
}

bool tk_unpack_dwarf(struct tk_elf_file *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		const char *name = tk_elf_section_name(file, &header);
		if (strncmp(name, ".debug_", strlen(".debug_")) != 0)
			continue;
		if (!is_needed(name + strlen(".debug_"))) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else if (!unpack_section(file, section, &header)) {
			return false;
		}
	}
	return true;
}

struct tk_elf_file *tk_unpack_mini_debug_info(const struct tk_elf_file *file)
{
	struct tk_cursor in = tk_elf_section_bytes(tk_elf_section(file, ".gnu_debugdata"));
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!tk_cursor_left(&in) ||
	    lzma_stream_decoder(&stream, MAX_MINI_DEBUG_BYTES, 0) != LZMA_OK)
		return NULL;
	stream.next_in = in.at;
	stream.avail_in = tk_cursor_left(&in);

	TK_AUTO(free) uint8_t *bytes = NULL;
	size_t size = 0;
	lzma_ret status = LZMA_OK;
	for (size_t room = 1 << 16; status == LZMA_OK && room <= MAX_MINI_DEBUG_BYTES; room *= 2) {
		TK_RESIZE(bytes, room);
		stream.next_out = bytes + size;
		stream.avail_out = room - size;
		status = lzma_code(&stream, LZMA_FINISH);
		size = stream.total_out;
	}
	lzma_end(&stream);
	if (status != LZMA_STREAM_END)
		return NULL;
	return tk_elf_file_in_memory(TK_TAKE(bytes), size, file->path);
}
