// Looks for the allocators' own messages in .rodata, which even a stripped program has.
#include "record/sources/agent/static_allocator.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

enum {
	MOST_SECTIONS = 256,
	CHUNK_BYTES = 256 << 10,
	// More than any of the texts, so that none is cut in two by the end of a chunk.
	OVERLAP_BYTES = 64,
	MOST_SEARCHED_BYTES = 64 << 20,
};

// Each text is kept apart from its first letter, or tokay would find it in its own file.
static const struct {
	const char *name;
	char first;
	const char *rest;
} allocators[] = {
	{"jemalloc", '<', "jemalloc>: "},
	{"mimalloc", 'm', "imalloc: warning: "},
	{"tcmalloc", 't', "cmalloc.pageheap_free_bytes"},
};

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
	return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool find_rodata(int fd, Elf64_Shdr *out)
{
	Elf64_Ehdr header;
	Elf64_Shdr sections[MOST_SECTIONS];
	if (!read_at(fd, &header, sizeof header, 0) || header.e_shnum > MOST_SECTIONS ||
	    header.e_shstrndx >= header.e_shnum ||
	    !read_at(fd, sections, header.e_shnum * sizeof *sections, header.e_shoff))
		return false;
	for (size_t i = 0; i < header.e_shnum; i++) {
		char name[sizeof ".rodata"];
		*out = sections[i];
		if (out->sh_type == SHT_PROGBITS &&
		    read_at(fd, name, sizeof name,
			    sections[header.e_shstrndx].sh_offset + out->sh_name) &&
		    !memcmp(name, ".rodata", sizeof name))
			return true;
	}
	return false;
}

// Returns a row of `allocators`, or their number.
static uint32_t search(int fd)
{
	Elf64_Shdr rodata;
	uint64_t size = find_rodata(fd, &rodata) ? rodata.sh_size : 0;
	size = TK_MIN(size, (uint64_t)MOST_SEARCHED_BYTES);
	TK_AUTO(free) char *chunk = TK_NEW(char, CHUNK_BYTES);
	for (uint64_t at = 0; at < size; at += CHUNK_BYTES - OVERLAP_BYTES) {
		size_t length = TK_MIN(size - at, (uint64_t)CHUNK_BYTES);
		if (!read_at(fd, chunk, length, rodata.sh_offset + at))
			break;
		for (uint32_t row = 0; row < TK_COUNT(allocators); row++) {
			char text[OVERLAP_BYTES] = {allocators[row].first};
			char *end = stpcpy(text + 1, allocators[row].rest);
			if (memmem(chunk, length, text, (size_t)(end - text)))
				return row;
		}
	}
	return TK_COUNT(allocators);
}

const char *tk_static_allocator(struct tk_recording *recording, int fd)
{
	struct stat file;
	if (fstat(fd, &file) || !S_ISREG(file.st_mode))
		return NULL;
	uint64_t key = tk_hash_add(tk_hash_add(file.st_dev, file.st_ino),
				   (uint64_t)(file.st_ctim.tv_sec ^ file.st_ctim.tv_nsec << 32));
	uint32_t *row = tk_map_slot(&recording->static_allocators, key);
	if (*row == TK_NONE)
		*row = search(fd);
	return *row < TK_COUNT(allocators) ? allocators[*row].name : NULL;
}
