// A program with an allocator of its own, under malloc's name.
#include <string.h>
#include <sys/mman.h>

#include "heap/programs/site.h"

enum {
	ARENA_BYTES = 1 << 20,
};

void *malloc(size_t size)
{
	static char *next;
	if (!next)
		next = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	next += (size + 15) / 16 * 16;
	return next - (size + 15) / 16 * 16;
}

void free(void *block)
{
}

int main(void)
{
	KEEP(malloc(100));
	return 0;
}
