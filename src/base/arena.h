// Many small allocations that never move, and are freed together.
#pragma once

#include <stddef.h>

// Zeroed, it is empty.
struct tk_arena {
	struct tk_arena_block *blocks;
	char *at;
	size_t left;
};

// Frees everything, and leaves the arena empty. TK_AUTO(arena) calls it.
void tk_arena_release(struct tk_arena *arena);
#define tk_auto_arena tk_arena_release

// Zeroed, and aligned to 8 bytes.
void *tk_arena_alloc(struct tk_arena *arena, size_t size);
char *tk_arena_strndup(struct tk_arena *arena, const char *text, size_t length);
