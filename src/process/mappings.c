// Reads the executable lines of /proc/PID/maps.
#include "process/mappings.h"

#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/write.h"

void tk_trim_deleted(char *path)
{
	static const char deleted[] = " (deleted)";
	size_t length = strlen(path), suffix = sizeof deleted - 1;
	if (length > suffix && !strcmp(path + length - suffix, deleted))
		path[length - suffix] = 0;
}

// "7f00-7f20 r-xp 00026000 fe:00 1234   /lib/libc.so.6". The path stays in `line`.
static bool parse_line(char *line, struct tk_mapping *out, bool *executable)
{
	char *at = line;
	out->start = strtoull(at, &at, 16);
	out->end = *at == '-' ? strtoull(at + 1, &at, 16) : 0;
	if (strnlen(at, 6) < 6)
		return false;
	*executable = at[3] == 'x';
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

static tk_mapping_list read_lines(FILE *maps)
{
	tk_mapping_list list = {0};
	struct tk_mapping first_part = {0};
	TK_AUTO(free) char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
		struct tk_mapping mapping;
		bool executable;
		if (!parse_line(line, &mapping, &executable))
			continue;
		bool has_binary = mapping.inode || !strcmp(mapping.path, TK_VDSO_NAME);
		if (has_binary && !mapping.offset &&
		    !(tk_mappings_share_file(&mapping, &first_part) &&
		      mapping.start == first_part.end))
			first_part = mapping; // lld maps a small file's first page more than once.
		// The file is no snapshot: lines may overlap if the process maps while it is read.
		if (!executable || (list.count && mapping.start < list.items[list.count - 1].end))
			continue;
		mapping.header =
			tk_mappings_share_file(&mapping, &first_part) ? first_part.start : 0;
		mapping.path = has_binary ? tk_strdup(mapping.path) : NULL;
		TK_PUSH(list, mapping);
	}
	return list;
}

tk_mapping_list tk_read_mappings(pid_t task)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/maps", task);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return (tk_mapping_list){0};
	tk_mapping_list list = read_lines(maps);
	fclose(maps);
	return list;
}

int tk_copy_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	if (fd >= 0)
		tk_error_destroy(tk_write_all(fd, header,
					      header->e_shoff + (size_t)header->e_shnum *
									header->e_shentsize));
	return fd;
}
