// Reads /proc/PID/maps, and finds the files behind its lines.
#include "process/mappings.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/search.h"
#include "base/write.h"
#include "process/descriptors.h"
#include "process/seccomp.h"

enum {
	MOST_DESCRIPTORS_SEARCHED = 4096
};

// "7f00-7f20 r-xp 00026000 fe:00 1234   /lib/libc.so.6". The path stays in `line`.
static bool parse_line(char *line, struct tk_mapping *out, bool of_data, bool *wanted)
{
	char *at = line;
	out->start = strtoull(at, &at, 16);
	out->end = *at == '-' ? strtoull(at + 1, &at, 16) : 0;
	if (strnlen(at, 6) < 6)
		return false;
	*wanted = of_data ? at[2] == 'w' : at[3] == 'x';
	out->is_shared = at[4] == 's';
	out->offset = strtoull(at + 5, &at, 16);
	out->device = strtoull(at, &at, 16) << 32;
	out->device |= *at == ':' ? strtoull(at + 1, &at, 16) : 0;
	out->inode = strtoull(at, &at, 10);
	out->path = at + strspn(at, " ");

	*strchrnul(out->path, '\n') = 0;
	tk_trim_deleted(out->path);
	return true;
}

bool tk_mappings_share_file(const struct tk_mapping *a, const struct tk_mapping *b)
{
	return a->device == b->device && a->inode == b->inode;
}

// Variables that start as zero follow the binary's file, in a mapping of their own.
static void add_data(tk_mapping_list *list, struct tk_mapping mapping)
{
	if (!mapping.inode && !*mapping.path && list->count &&
	    list->items[list->count - 1].header &&
	    list->items[list->count - 1].end == mapping.start) {
		list->items[list->count - 1].end = mapping.end;
		return;
	}
	mapping.header = mapping.inode && !mapping.is_shared ? mapping.header : 0;
	mapping.path = mapping.header ? tk_strdup(mapping.path) : NULL;
	TK_PUSH(*list, mapping);
}

static tk_mapping_list read_lines(FILE *maps, bool of_data)
{
	tk_mapping_list list = {0};
	struct tk_mapping first_part = {0};
	TK_AUTO(free) char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
		struct tk_mapping mapping = {0};
		bool wanted;
		if (!parse_line(line, &mapping, of_data, &wanted))
			continue;
		bool has_binary = mapping.inode || !strcmp(mapping.path, TK_VDSO_NAME);
		if (has_binary && !mapping.offset &&
		    !(tk_mappings_share_file(&mapping, &first_part) &&
		      mapping.start == first_part.end))
			first_part = mapping; // lld maps a small file's first page more than once.
		// The file is no snapshot: lines may overlap if the process maps while it is read.
		if (!wanted || (list.count && mapping.start < list.items[list.count - 1].end))
			continue;
		mapping.header =
			tk_mappings_share_file(&mapping, &first_part) ? first_part.start : 0;
		if (of_data) {
			add_data(&list, mapping);
			continue;
		}
		mapping.path = has_binary ? tk_strdup(mapping.path) : NULL;
		TK_PUSH(list, mapping);
	}
	return list;
}

static tk_mapping_list read_maps(pid_t task, bool of_data)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/maps", task);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return (tk_mapping_list){0};
	tk_mapping_list list = read_lines(maps, of_data);
	fclose(maps);
	return list;
}

tk_mapping_list tk_read_mappings(pid_t task)
{
	return read_maps(task, false);
}

tk_mapping_list tk_read_data_mappings(pid_t task)
{
	return read_maps(task, true);
}

void tk_mappings_release(tk_mapping_list *mappings)
{
	for (size_t i = 0; i < mappings->count; i++)
		free(mappings->items[i].path);
	TK_CLEAR(*mappings);
}

const struct tk_mapping *tk_mappings_from(const tk_mapping_list *mappings, uint64_t address)
{
	size_t at = TK_LOWER_BOUND(i, mappings->count, mappings->items[i].end <= address);
	return at < mappings->count ? &mappings->items[at] : NULL;
}

bool tk_read_mapping_from(pid_t task, uint64_t address, struct tk_mapping *out)
{
	TK_AUTO(mappings) tk_mapping_list list = tk_read_mappings(task);
	const struct tk_mapping *found = tk_mappings_from(&list, address);
	if (!found)
		return false;
	*out = *found;
	out->path = found->path ? tk_strdup(found->path) : NULL;
	return true;
}

// A process that loads a memfd, or a file that it then deletes, often keeps it open.
static struct tk_binary_file *search_descriptors(pid_t task, const struct tk_mapping *mapping)
{
	TK_AUTO(descriptors) struct tk_descriptors list = {task, MOST_DESCRIPTORS_SEARCHED};
	struct tk_binary_file *file = NULL;
	while (!file && tk_descriptors_next(&list)) {
		tk_trim_deleted(list.target);
		TK_AUTO(free) char *link = tk_format("/proc/%d/fd/%s", task, list.name);
		if (!strcmp(list.target, mapping->path))
			file = tk_binary_file_open(link, mapping->inode);
	}
	return file;
}

struct tk_binary_file *tk_open_mapped_file(pid_t task, const struct tk_mapping *mapping)
{
	if (!mapping->inode)
		return tk_copy_vdso();
	// Only root may follow the first.
	char *paths[] = {
		tk_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task, mapping->start,
			  mapping->end),
		tk_format("/proc/%d/root%s", task, mapping->path),
		tk_format("/proc/%d/exe", task),
		tk_strdup(mapping->path),
	};
	struct tk_binary_file *file = NULL;
	for (size_t i = 0; i < TK_COUNT(paths); i++) {
		file = file ? file : tk_binary_file_open(paths[i], mapping->inode);
		free(paths[i]);
	}
	return file ? file : search_descriptors(task, mapping);
}

struct tk_binary_file *tk_copy_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? (int)tk_optional_syscall(SYS_memfd_create, "vdso", MFD_CLOEXEC) : -1;
	if (fd >= 0)
		tk_error_destroy(tk_write_all(fd, header,
					      header->e_shoff + (size_t)header->e_shnum *
									header->e_shentsize));
	return tk_binary_file_adopt(fd);
}
