// CPython carves small objects out of arenas that it maps, and takes large ones from malloc. So the
// hooks here sample the small ones, and keep the arenas from counting as the program's mappings.
// A free-threaded build takes all from a mimalloc of its own instead.
//
// PYTHONMALLOC and -X dev replace the hooks on objects, and the arenas then count instead.
#include "agent/heap/python.h"

#include "agent/heap/blocks.h"
#include "agent/heap/mappings.h"
#include "agent/system/symbols.h"

enum {
	MOST_PYMALLOC_BYTES = 512,
	DOMAIN_RAW = 0,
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

// By domain. A hook's context is one of these, and their own contexts are 0.
static struct allocator reals[DOMAIN_OBJECT + 1];
static struct arena_allocator real_arenas;
static bool is_free_threaded, sees_objects;

TK_INLINE const struct allocator *real(uintptr_t context)
{
	return (const struct allocator *)context;
}

// Counts an allocation that needs nothing more from the agent.
TK_INLINE bool skips(size_t size)
{
	return !is_free_threaded && (size - 1 >= MOST_PYMALLOC_BYTES || tk_heap_skips(size));
}

TK_INLINE bool samples(size_t size)
{
	return !tk_heap_skips(size) && tk_heap_samples(size);
}

__attribute__((noinline)) static uintptr_t allocate(tk_allocator_function *function, uintptr_t a,
						    uintptr_t b, size_t size)
{
	tk_maps_for_allocator = true;
	uintptr_t block = function(0, a, b, 0);
	tk_maps_for_allocator = false;
	if (block && samples(size))
		tk_heap_add(TK_HEAP_PYTHON, block, size, 0);
	return block;
}

static uintptr_t hook_object_malloc(uintptr_t context, uintptr_t size, uintptr_t c, uintptr_t d)
{
	// Threads would contend for it if each wrote it.
	if (TK_UNLIKELY(!sees_objects))
		sees_objects = true;
	if (TK_LIKELY(skips(size)))
		return real(context)->malloc(0, size, c, d);
	return allocate(real(context)->malloc, size, 0, size);
}

// CPython has checked that the product fits.
static uintptr_t hook_object_calloc(uintptr_t context, uintptr_t count, uintptr_t size, uintptr_t d)
{
	if (TK_LIKELY(skips(count * size)))
		return real(context)->calloc(0, count, size, d);
	return allocate(real(context)->calloc, count, size, count * size);
}

// A large block that shrinks stays with malloc, and counts in both heaps.
static uintptr_t hook_object_realloc(uintptr_t context, uintptr_t old, uintptr_t size, uintptr_t d)
{
	bool is_skipped = skips(size);
	if (TK_LIKELY(is_skipped && !tk_may_be_sampled(old)))
		return real(context)->realloc(0, old, size, d);
	struct tk_allocator_call call = {real(context)->realloc, {0, old, size}};
	tk_maps_for_allocator = true;
	uintptr_t block =
		tk_heap_resize(TK_HEAP_PYTHON, &call, old, size, !is_skipped && samples(size));
	tk_maps_for_allocator = false;
	return block;
}

__attribute__((noinline)) static uintptr_t release(uintptr_t context, uintptr_t block)
{
	tk_heap_remove(TK_HEAP_PYTHON, block);
	return real(context)->free(0, block, 0, 0);
}

static uintptr_t hook_object_free(uintptr_t context, uintptr_t block, uintptr_t c, uintptr_t d)
{
	return tk_may_be_sampled(block) ? release(context, block)
					: real(context)->free(0, block, c, d);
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

// It calls only functions that CPython documents as safe before it is initialised.
void tk_python_hooks_install(void)
{
	allocator_access *get = PYTHON("PyMem_GetAllocator", allocator_access *);
	if (!get)
		return;
	allocator_access *set = PYTHON("PyMem_SetAllocator", allocator_access *);
	arena_access *get_arenas = PYTHON("PyObject_GetArenaAllocator", arena_access *);
	arena_access *set_arenas = PYTHON("PyObject_SetArenaAllocator", arena_access *);
	int (*has_started)(void) = PYTHON("Py_IsInitialized", int (*)(void));
	if (!set || !get_arenas || !set_arenas || !has_started || has_started())
		return;
	for (int domain = DOMAIN_RAW; domain <= DOMAIN_OBJECT; domain++)
		get(domain, &reals[domain]);
	// A debug build pads each block, and one without pymalloc takes all from malloc.
	if (reals[DOMAIN_MEM].context || reals[DOMAIN_OBJECT].context ||
	    reals[DOMAIN_OBJECT].malloc == reals[DOMAIN_RAW].malloc)
		return;
	is_free_threaded = tk_symbol_first("_Py_MergeZeroLocalRefcount").start;
	for (int domain = DOMAIN_MEM; domain <= DOMAIN_OBJECT; domain++)
		set(domain,
		    &(struct allocator){(uintptr_t)&reals[domain], hook_object_malloc,
					hook_object_calloc, hook_object_realloc, hook_object_free});
	get_arenas(&real_arenas);
	set_arenas(&(struct arena_allocator){real_arenas.context, hook_arena, real_arenas.release});
}
