// A library that keeps its allocator in variables, as libxml2 does.
#include <stdlib.h>

#include "heap/programs/site.h"

void (*hooks_free)(void *) = free;

void *hooks_allocate(size_t size)
{
	void *block = malloc(size);
	KEEP(block);
	return block;
}
