// Recognises a library that is written in Go, by a symbol that its runtime exports.
#include "agent/signals/go_runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

bool tk_is_go_library(void *address)
{
	struct dl_find_object found;
	if (_dl_find_object(address, &found) || !found.dlfo_link_map->l_ld)
		return false;
	const char *names = NULL;
	size_t size = 0;
	for (const Elf64_Dyn *entry = found.dlfo_link_map->l_ld; entry->d_tag; entry++) {
		if (entry->d_tag == DT_STRTAB)
			names = (const char *)entry->d_un.d_ptr;
		if (entry->d_tag == DT_STRSZ)
			size = entry->d_un.d_val;
	}
	if (!names)
		return false;
	// The loader leaves a read-only dynamic section as the file has it.
	if (names < (const char *)found.dlfo_map_start)
		names += found.dlfo_link_map->l_addr;
	static const char symbol[] = "_cgo_topofstack";
	return names >= (const char *)found.dlfo_map_start &&
	       names + size <= (const char *)found.dlfo_map_end &&
	       memmem(names, size, symbol, sizeof symbol);
}
