// mappings SEED: maps, protects, moves and unmaps random parts of a region, keeps the state of each
// page, and prints how many bytes are in use at the end.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "heap/programs/site.h"

enum {
	PAGE = 4096,
	PAGES = 2048,
	MOST_PAGES = 24,
	ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
};

enum state {
	UNMAPPED,
	RESERVED,
	USED,
	FILE_BACKED,
};

// Far from where the kernel puts anything.
static char *const region = (char *)0x2000000000;
static char states[PAGES];

static size_t pick(size_t count)
{
	return (size_t)random() % count;
}

static void move_page(size_t from, size_t to, size_t count)
{
	if (states[from] != USED ||
	    mremap(region + from * PAGE, PAGE, count * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		   region + to * PAGE) == MAP_FAILED)
		return;
	states[from] = UNMAPPED;
	memset(states + to, USED, count);
}

SITE void change(int file)
{
	size_t count = 1 + pick(MOST_PAGES), first = pick(PAGES - count), size = count * PAGE;
	char *start = region + first * PAGE, *state = states + first;
	switch (pick(8)) {
	case 0:
		KEEP(mmap(start, size, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0));
		memset(state, USED, count);
		break;
	case 1:
		syscall(SYS_mmap, start, size - 1, PROT_READ, ANONYMOUS, -1, 0);
		memset(state, USED, count);
		break;
	case 2:
		KEEP(mmap(start, size, PROT_NONE, ANONYMOUS, -1, 0));
		memset(state, RESERVED, count);
		break;
	case 3:
		KEEP(mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0));
		memset(state, FILE_BACKED, count);
		break;
	case 4:
		if (memchr(state, UNMAPPED, count) || mprotect(start, size, PROT_READ))
			break;
		for (char *page; (page = memchr(state, RESERVED, count));)
			*page = USED;
		break;
	case 5:
		move_page(pick(PAGES), first, count);
		break;
	case 6:
		// It fails, and changes nothing.
		munmap(start + 1, size);
		break;
	default:
		syscall(SYS_munmap, start, size);
		memset(state, UNMAPPED, count);
	}
}

int main(int argc, char **argv)
{
	srandom((unsigned)atoi(argv[1]));
	int file = memfd_create("file", 0);
	for (int i = 0; i < 5000; i++)
		change(file);
	size_t used = 0;
	for (size_t page = 0; page < PAGES; page++)
		used += states[page] == USED;
	printf("change %zu\n", used * PAGE);
	return 0;
}
