// CPython carves small objects out of arenas that it maps, and takes large ones from malloc. So the
// hooks here sample the small ones, and keep the arenas from counting as the program's mappings.
//
// PYTHONMALLOC and -X dev replace the hooks on objects, and the arenas then count instead.
#include "agent/heap/python.h"

#include "agent/heap/blocks.h"
#include "agent/heap/mappings.h"
#include "agent/system/symbols.h"

enum {
	MOST_SMALL_BYTES = 512,
	DOMAIN_MEM = 1,
	DOMAIN_OBJECT = 2,
};

// PyMemAllocatorEx. Each function takes `context` first.
struct allocator {
	uintptr_t context;
	tk_allocator_function *malloc, *calloc, *realloc, *free;
};

// PyObjectArenaAllocator.
struct arena_allocator {
	void *context;
	void *(*allocate)(void *context, size_t size);
	void *release;
};

// Both domains have the same one.
static struct allocator real;
static struct arena_allocator real_arenas;
static bool sees_objects;

TK_INLINE bool is_small(size_t size)
{
	return size - 1 < MOST_SMALL_BYTES;
}

__attribute__((noinline)) static uintptr_t allocate(uintptr_t context, uintptr_t a, uintptr_t b,
						    tk_allocator_function *function, size_t size)
{
	uintptr_t block = function(context, a, b, 0);
	if (block && tk_heap_samples(size))
		tk_heap_add(TK_HEAP_PYTHON, block, size, 0);
	return block;
}

static uintptr_t hook_malloc(uintptr_t context, uintptr_t size, uintptr_t c, uintptr_t d)
{
	sees_objects = true;
	if (TK_LIKELY(!is_small(size) || tk_heap_skips(size)))
		return real.malloc(context, size, c, d);
	return allocate(context, size, 0, real.malloc, size);
}

// CPython has checked that the product fits.
static uintptr_t hook_calloc(uintptr_t context, uintptr_t count, uintptr_t size, uintptr_t d)
{
	if (TK_LIKELY(!is_small(count * size) || tk_heap_skips(count * size)))
		return real.calloc(context, count, size, d);
	return allocate(context, count, size, real.calloc, count * size);
}

// A large block that shrinks stays with malloc, and counts in both heaps.
static uintptr_t hook_realloc(uintptr_t context, uintptr_t old, uintptr_t size, uintptr_t d)
{
	bool is_sampled = is_small(size) && !tk_heap_skips(size) && tk_heap_samples(size);
	if (TK_LIKELY(!is_sampled && !tk_may_be_sampled(old)))
		return real.realloc(context, old, size, d);
	return tk_heap_resize(TK_HEAP_PYTHON,
			      &(struct tk_allocator_call){real.realloc, {context, old, size}}, old,
			      size, is_sampled);
}

static uintptr_t hook_free(uintptr_t context, uintptr_t block, uintptr_t c, uintptr_t d)
{
	if (tk_may_be_sampled(block))
		tk_heap_remove(TK_HEAP_PYTHON, block);
	return real.free(context, block, c, d);
}

static void *hook_arena(void *context, size_t size)
{
	tk_maps_for_allocator = sees_objects;
	void *arena = real_arenas.allocate(context, size);
	tk_maps_for_allocator = false;
	return arena;
}

#define PYTHON(name, type) ((type)tk_symbol_first(name).start)
typedef void allocator_access(int domain, struct allocator *allocator);
typedef void arena_access(struct arena_allocator *allocator);

void tk_python_hooks_install(void)
{
	allocator_access *get = PYTHON("PyMem_GetAllocator", allocator_access *);
	if (!get)
		return;
	allocator_access *set = PYTHON("PyMem_SetAllocator", allocator_access *);
	arena_access *get_arenas = PYTHON("PyObject_GetArenaAllocator", arena_access *);
	arena_access *set_arenas = PYTHON("PyObject_SetArenaAllocator", arena_access *);
	const char *(*name)(void) = PYTHON("_PyMem_GetCurrentAllocatorName", const char *(*)(void));
	int (*has_started)(void) = PYTHON("Py_IsInitialized", int (*)(void));
	if (!set || !get_arenas || !set_arenas || !name || !has_started || has_started())
		return;
	// Any other, such as the free-threaded build's mimalloc, has no such limit of size.
	const char *current = name();
	if (!current || __builtin_strcmp(current, "pymalloc") != 0)
		return;
	get(DOMAIN_OBJECT, &real);
	struct allocator hooks = {real.context, hook_malloc, hook_calloc, hook_realloc, hook_free};
	set(DOMAIN_MEM, &hooks);
	set(DOMAIN_OBJECT, &hooks);
	get_arenas(&real_arenas);
	set_arenas(&(struct arena_allocator){real_arenas.context, hook_arena, real_arenas.release});
}
