// The agent does not export these hooks, so a recording without --memory pays nothing for them.
//
// Each takes four words and passes them on, whatever the function's own parameters. For a block
// that is not sampled, it ends in a jump to the allocator.
#include "agent/heap/malloc.h"

#include <string.h>

#include "agent/heap/blocks.h"
#include "agent/session/modules.h"
#include "agent/system/redirect.h"
#include "agent/system/symbols.h"

// ALLOCATES(name, size) returns a block, and STORES(name, size) puts one at its first argument.
// RESIZES(name, size) and FREES(name) take a block as theirs. The arguments are a, b, c and d.

// These are hooked in whichever library defines them.
#define STANDARD_FUNCTIONS(ALLOCATES, STORES, RESIZES, FREES) \
	ALLOCATES(malloc, a)                                  \
	ALLOCATES(calloc, times(a, b))                        \
	ALLOCATES(aligned_alloc, b)                           \
	ALLOCATES(memalign, b)                                \
	ALLOCATES(valloc, a)                                  \
	ALLOCATES(pvalloc, a)                                 \
	STORES(posix_memalign, c)                             \
	RESIZES(realloc, b)                                   \
	FREES(free)                                           \
	FREES(free_sized)                                     \
	FREES(free_aligned_sized)                             \
	FREES(__libc_free)

// These are hooked only in a library that replaces libc's malloc. The versions in libc and
// libstdc++ call the standard functions.
// clang-format off
#define OTHER_FUNCTIONS(ALLOCATES, STORES, RESIZES, FREES) \
	RESIZES(reallocarray, times(b, c)) RESIZES(reallocf, b) FREES(cfree) FREES(vfree) \
	/* operator new and operator delete */ \
	ALLOCATES(_Znwm, a) ALLOCATES(_ZnwmRKSt9nothrow_t, a) ALLOCATES(_ZnwmSt11align_val_t, a) \
	ALLOCATES(_ZnwmSt11align_val_tRKSt9nothrow_t, a) \
	ALLOCATES(_Znam, a) ALLOCATES(_ZnamRKSt9nothrow_t, a) ALLOCATES(_ZnamSt11align_val_t, a) \
	ALLOCATES(_ZnamSt11align_val_tRKSt9nothrow_t, a) \
	FREES(_ZdlPv) FREES(_ZdlPvm) FREES(_ZdlPvRKSt9nothrow_t) FREES(_ZdlPvSt11align_val_t) \
	FREES(_ZdlPvmSt11align_val_t) FREES(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	FREES(_ZdaPv) FREES(_ZdaPvm) FREES(_ZdaPvRKSt9nothrow_t) FREES(_ZdaPvSt11align_val_t) \
	FREES(_ZdaPvmSt11align_val_t) FREES(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
	/* jemalloc */ \
	ALLOCATES(mallocx, a) RESIZES(rallocx, b) FREES(dallocx) FREES(sdallocx) \
	/* tcmalloc */ \
	ALLOCATES(tc_malloc, a) ALLOCATES(tc_malloc_skip_new_handler, a) \
	ALLOCATES(tc_calloc, times(a, b)) ALLOCATES(tc_memalign, b) ALLOCATES(tc_valloc, a) \
	ALLOCATES(tc_pvalloc, a) ALLOCATES(tc_new, a) ALLOCATES(tc_newarray, a) \
	STORES(tc_posix_memalign, c) RESIZES(tc_realloc, b) \
	FREES(tc_free) FREES(tc_free_sized) FREES(tc_cfree) FREES(tc_delete) \
	FREES(tc_delete_sized) FREES(tc_deletearray) FREES(tc_deletearray_sized) \
	/* mimalloc */ \
	ALLOCATES(mi_malloc, a) ALLOCATES(mi_zalloc, a) ALLOCATES(mi_malloc_small, a) \
	ALLOCATES(mi_calloc, times(a, b)) ALLOCATES(mi_mallocn, times(a, b)) \
	ALLOCATES(mi_malloc_aligned, a) ALLOCATES(mi_zalloc_aligned, a) \
	ALLOCATES(mi_new, a) ALLOCATES(mi_new_nothrow, a) ALLOCATES(mi_new_aligned, a) \
	ALLOCATES(mi_new_aligned_nothrow, a) ALLOCATES(mi_new_n, times(a, b)) \
	RESIZES(mi_realloc, b) RESIZES(mi_realloc_aligned, b) RESIZES(mi_rezalloc, b) \
	RESIZES(mi_reallocn, times(b, c)) RESIZES(mi_recalloc, times(b, c)) \
	FREES(mi_free) FREES(mi_free_size) FREES(mi_free_aligned) FREES(mi_free_size_aligned) \
	FREES(mi_cfree)
// clang-format on

#define ALL_FUNCTIONS(...) STANDARD_FUNCTIONS(__VA_ARGS__) OTHER_FUNCTIONS(__VA_ARGS__)
#define ARGUMENTS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d

#define ROW_NUMBER(name, ...) ROW_##name,
enum {
	ALL_FUNCTIONS(ROW_NUMBER, ROW_NUMBER, ROW_NUMBER, ROW_NUMBER) ROW_COUNT,
	FIRST_OTHER_ROW = ROW_reallocarray,
};

static struct tk_hook rows[ROW_COUNT];

#define REAL(name) ((tk_allocator_function *)rows[ROW_##name].real)

TK_INLINE size_t times(size_t count, size_t size)
{
	size_t product;
	return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

__attribute__((noinline)) static uintptr_t allocate(ARGUMENTS, tk_allocator_function *real,
						    size_t size)
{
	uintptr_t block = real(a, b, c, d);
	if (block && tk_heap_samples(size))
		tk_heap_add(TK_HEAP_MALLOC, block, size, 0);
	return block;
}

__attribute__((noinline)) static uintptr_t store(ARGUMENTS, tk_allocator_function *real,
						 size_t size)
{
	uintptr_t failure = real(a, b, c, d);
	if (!(int)failure && *(uintptr_t *)a && tk_heap_samples(size))
		tk_heap_add(TK_HEAP_MALLOC, *(uintptr_t *)a, size, 0);
	return failure;
}

__attribute__((noinline)) static uintptr_t resize(ARGUMENTS, tk_allocator_function *real,
						  size_t size)
{
	return tk_heap_resize(TK_HEAP_MALLOC, &(struct tk_allocator_call){real, {a, b, c, d}}, a,
			      size, tk_heap_samples(size));
}

__attribute__((noinline)) static uintptr_t release(ARGUMENTS, tk_allocator_function *real)
{
	tk_heap_remove(TK_HEAP_MALLOC, a);
	return real(a, b, c, d);
}

#define DEFINE_HOOK(name, is_unsampled, otherwise, ...)                  \
	static uintptr_t hook_##name(ARGUMENTS)                          \
	{                                                                \
		if (TK_LIKELY(is_unsampled))                             \
			return REAL(name)(a, b, c, d);                   \
		return otherwise(a, b, c, d, REAL(name), ##__VA_ARGS__); \
	}
#define ALLOCATES_HOOK(name, size) DEFINE_HOOK(name, tk_heap_skips(size), allocate, size)
#define STORES_HOOK(name, size) DEFINE_HOOK(name, tk_heap_skips(size), store, size)
#define RESIZES_HOOK(name, size) \
	DEFINE_HOOK(name, !tk_may_be_sampled(a) && tk_heap_skips(size), resize, size)
#define FREES_HOOK(name) DEFINE_HOOK(name, !tk_may_be_sampled(a), release)
ALL_FUNCTIONS(ALLOCATES_HOOK, STORES_HOOK, RESIZES_HOOK, FREES_HOOK)

// An allocator's functions call one another, and such a call must not count a second time. A free
// that is seen twice does no harm.
#define ALLOCATION_ROW(name, size) \
	rows[ROW_##name] = (struct tk_hook){#name, hook_##name, .skips_own_library = true};
#define FREE_ROW(name) rows[ROW_##name] = (struct tk_hook){#name, hook_##name};

// Tables of pointers would have to be relocated in every process, with or without --memory.
static void fill_rows(void)
{
	ALL_FUNCTIONS(ALLOCATION_ROW, ALLOCATION_ROW, ALLOCATION_ROW, FREE_ROW)
}

static const struct tk_module *module_defining(const char *name)
{
	return tk_module_find(tk_symbol_first(name).start);
}

bool tk_malloc_hooks_install(void)
{
	const struct tk_module *allocator = module_defining("malloc");
	const struct tk_module *libc = module_defining("gnu_get_libc_version");
	const struct tk_module *of_free = module_defining("free");
	if (!allocator || !of_free || allocator->kind == TK_MODULE_PROGRAM ||
	    of_free->kind == TK_MODULE_PROGRAM)
		return false;
	fill_rows();
	size_t count = allocator == libc ? FIRST_OTHER_ROW : ROW_COUNT;
	for (size_t row = 0; row < count; row++) {
		uintptr_t real = tk_symbol_first(rows[row].name).start;
		const struct tk_module *module = tk_module_find(real);
		if (module == allocator ||
		    (row < FIRST_OTHER_ROW && module && module->kind != TK_MODULE_PROGRAM))
			rows[row].real = (void *)real;
		// libc calls its own malloc for the program, as in strdup.
		rows[row].skips_own_library &= module != libc;
	}
	tk_redirect_everywhere(rows, count);
	return true;
}
