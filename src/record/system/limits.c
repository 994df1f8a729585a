// Fits the recorder into its resource limits.
#include "record/system/limits.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "base/address_limit.h"

enum {
	STACK_BYTES = 4 << 20,
	SMALL_STACK_BYTES = 1 << 20, // Enough where no DWARF is read.
	GUARD_BYTES = 64 << 10,
	RESERVED_DESCRIPTORS = 48,
};

static rlim_t soft_limit(int resource)
{
	struct rlimit limit;
	return getrlimit(resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

bool tk_address_space_is_limited(void)
{
	return soft_limit(RLIMIT_AS) != RLIM_INFINITY;
}

// glibc would take the size from `ulimit -s`, which may be tiny, or more than `ulimit -v` allows.
static void set_thread_stack_size(void)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes,
				  tk_address_space_is_scarce() ? SMALL_STACK_BYTES : STACK_BYTES);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

// This switches stacks and starts no thread, because children, signals and perf events belong to
// the thread that asks for them.
static void run_on_new_stack(void (*work)(void *), void *argument)
{
	char *stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (stack == MAP_FAILED) {
		work(argument);
		return;
	}
	mprotect(stack, GUARD_BYTES, PROT_NONE);
	ucontext_t caller, callee;
	getcontext(&callee);
	callee.uc_stack = (stack_t){.ss_sp = stack + GUARD_BYTES, .ss_size = STACK_BYTES};
	callee.uc_link = &caller;
	makecontext(&callee, (void (*)(void))work, 1, argument);
	swapcontext(&caller, &callee);
	munmap(stack, GUARD_BYTES + STACK_BYTES);
}

void tk_run_within_limits(void (*work)(void *), void *argument)
{
	set_thread_stack_size();
	// Each further arena reserves 64 MB of address space.
	if (tk_address_space_is_limited())
		mallopt(M_ARENA_MAX, 1);
	if (soft_limit(RLIMIT_STACK) < STACK_BYTES)
		run_on_new_stack(work, argument);
	else
		work(argument);
}

void tk_raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

size_t tk_spare_descriptors(void)
{
	rlim_t limit = soft_limit(RLIMIT_NOFILE);
	return limit - TK_MIN(limit, (rlim_t)RESERVED_DESCRIPTORS);
}
