// Many small allocations that never move, and are freed together.
#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum {
	BLOCK_BYTES = 64 * 1024,
};

struct tk_arena_block {
	struct tk_arena_block *next;
	uint64_t data[];
};

void tk_arena_release(struct tk_arena *arena)
{
	while (arena->blocks) {
		struct tk_arena_block *next = arena->blocks->next;
		free(arena->blocks);
		arena->blocks = next;
	}
	*arena = (struct tk_arena){0};
}

static void *add_block(struct tk_arena *arena, size_t size)
{
	struct tk_arena_block *block = tk_alloc(1, sizeof *block + size);
	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *tk_arena_alloc(struct tk_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		tk_out_of_memory();
	size = (TK_MAX(size, (size_t)1) + 7) & ~(size_t)7;
	if (size > BLOCK_BYTES / 4)
		return add_block(arena, size);
	if (size > arena->left) {
		arena->at = add_block(arena, BLOCK_BYTES);
		arena->left = BLOCK_BYTES;
	}
	void *memory = arena->at;
	arena->at += size;
	arena->left -= size;
	return memory;
}

char *tk_arena_strndup(struct tk_arena *arena, const char *text, size_t length)
{
	char *copy = tk_arena_alloc(arena, length + 1);
	if (length)
		memcpy(copy, text, length);
	return copy;
}
