// Allocates by every route. Each function keeps one block and frees another of the same size, and
// prints that size.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <thread>

#include "heap/programs/site.h"

static volatile size_t too_much = size_t(1) << 62;
static void (*volatile release)(void *) = free;
static const std::align_val_t aligned{256};

#define ROUTE(name, size, allocate, deallocate)  \
	SITE void by_##name()                    \
	{                                        \
		const size_t n = size;           \
		void *kept = allocate;           \
		KEEP(kept);                      \
		void *block = allocate;          \
		KEEP(block);                     \
		deallocate;                      \
		printf("by_" #name " %zu\n", n); \
	}

static void *posix_aligned(size_t size)
{
	void *block;
	return posix_memalign(&block, 64, size) ? nullptr : block;
}

template <typename Function> static Function *find(const char *name)
{
	return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

static void *survives_failure(void *block)
{
	if (realloc(block, too_much))
		abort();
	return block;
}

#pragma GCC diagnostic ignored "-Wuse-after-free"
#define ROUTES(X)                                                                                 \
	X(malloc, 1001, malloc(n), free(block))                                                   \
	X(calloc, 1002, calloc(2, n / 2), free(block))                                            \
	X(realloc, 1003, realloc(nullptr, n), KEEP(realloc(block, 0)))                            \
	X(reallocarray, 1004, reallocarray(nullptr, 4, n / 4), free(block))                       \
	X(posix_memalign, 1005, posix_aligned(n), free(block))                                    \
	X(aligned_alloc, 1024, aligned_alloc(64, n), free(block))                                 \
	X(memalign, 1007, memalign(64, n), free(block))                                           \
	X(valloc, 1008, valloc(n), free(block))                                                   \
	X(strdup, 6, strdup("hello"), free(block))                                                \
	X(pointer, 1010, malloc(n), release(block))                                               \
	X(dlsym, 1011, find<void *(size_t)>("malloc")(n), find<void(void *)>("free")(block))      \
	X(failed_realloc, 1012, survives_failure(malloc(n)), free(block))                         \
	X(large, 5000000, malloc(n), free(block))                                                 \
	X(new, 1014, operator new(n), operator delete(block))                                     \
	X(new_array, 1015, operator new[](n), operator delete[](block))                           \
	X(sized_delete, 1016, operator new(n), operator delete(block, n))                         \
	X(new_nothrow, 1017, operator new(n, std::nothrow), operator delete(block, std::nothrow)) \
	X(new_aligned, 1280, operator new(n, aligned), operator delete(block, aligned))           \
	X(mmap, 8192, mmap(nullptr, n, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),            \
	  munmap(block, n))
ROUTES(ROUTE)

SITE void *by_other_thread()
{
	KEEP(malloc(1020));
	puts("by_other_thread 1020");
	return malloc(1020);
}

// The allocator's own names, where it has them.
SITE void by_own_name(const char *allocate, const char *deallocate)
{
	if (!find<void()>(allocate))
		return;
	KEEP(find<void *(size_t, int)>(allocate)(1021, 0));
	find<void(void *, int)>(deallocate)(malloc(1021), 0);
	puts("by_own_name 1021");
}

#define CALL(name, ...) by_##name();

int main(int argc, char **argv)
{
	puts("start 0");
	ROUTES(CALL)
	void *block;
	std::thread([&] { block = by_other_thread(); }).join();
	free(block);
	by_own_name("mallocx", "dallocx");
	by_own_name("tc_malloc", "tc_free");
	by_own_name("mi_malloc", "mi_free");
	// mimalloc aborts instead of throwing.
	try {
		if (!find<void()>("mi_malloc"))
			KEEP(operator new(too_much));
	} catch (const std::bad_alloc &) {
		puts("caught 0");
	}
}
