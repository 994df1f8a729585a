// Lists this process's mappings, from /proc/self/maps. It allocates nothing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tk_own_mapping {
	uintptr_t start;
	uintptr_t end;
	bool is_shared_with_recorder;
};

// Calls `visit` for each, by address, until that returns false. False if they cannot be listed.
bool tk_maps_visit(bool (*visit)(void *context, const struct tk_own_mapping *mapping),
		   void *context);

// The mapping that holds `address`, or zeros.
struct tk_own_mapping tk_maps_find(uintptr_t address);
