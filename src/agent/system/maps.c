// Reads /proc/self/maps line by line.
#include "agent/system/maps.h"

#include <fcntl.h>
#include <string.h>

#include "agent/system/confinement.h"

static uintptr_t read_hex(const char **at)
{
	uintptr_t value = 0;
	for (; (**at >= '0' && **at <= '9') || (**at >= 'a' && **at <= 'f'); ++*at)
		value = value << 4 | (uintptr_t)(**at <= '9' ? **at - '0' : **at - 'a' + 10);
	++*at;
	return value;
}

bool tk_maps_visit(bool (*visit)(void *context, const struct tk_own_mapping *mapping),
		   void *context)
{
	long fd = tk_syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	char block[4096] = "", line[128] = "";
	size_t length = 0;
	bool goes_on = true;
	for (long got; goes_on && (got = tk_syscall(SYS_read, fd, block, sizeof block)) > 0;) {
		for (long i = 0; goes_on && i < got; i++) {
			if (block[i] != '\n') {
				line[length] = block[i];
				length += length < sizeof line - 1;
				continue;
			}
			line[length] = 0;
			length = 0;
			const char *at = line;
			struct tk_own_mapping mapping = {.start = read_hex(&at)};
			mapping.end = read_hex(&at);
			mapping.is_shared_with_recorder = strstr(line, "/memfd:tokay ");
			goes_on = visit(context, &mapping);
		}
	}
	tk_syscall(SYS_close, fd);
	return true;
}

struct search {
	uintptr_t address;
	struct tk_own_mapping found;
};

static bool note_if_holds(void *context, const struct tk_own_mapping *mapping)
{
	struct search *search = context;
	if (mapping->start <= search->address && search->address < mapping->end)
		search->found = *mapping;
	return mapping->end <= search->address;
}

struct tk_own_mapping tk_maps_find(uintptr_t address)
{
	struct search search = {address};
	tk_maps_visit(note_if_holds, &search);
	return search.found;
}
