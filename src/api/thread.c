// Gives each thread that uses the library its state, and keeps its name and whether it is idle.
#include "api/thread.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGE_BITS = 12,
	PAGE_NUMBER_BITS = 47 - PAGE_BITS,
};

__thread struct tk_program_thread *tk_own __attribute__((tls_model("initial-exec")));

static struct tk_program_thread *for_agent(bool creates)
{
	return creates ? tk_own_thread() : tk_own;
}

struct tk_link tk_link = {.version = TK_LINK_VERSION, .own_thread = for_agent};

static pthread_key_t exit_key;
static bool has_exit_key;

// The top of a stack of free states, as a page number. The bits above count changes, so that a
// state that was taken and given back in the meantime is not mistaken for no change.
static _Atomic uint64_t free_top;

static struct tk_program_thread *thread_at(uint64_t top)
{
	return (void *)((top & ((UINT64_C(1) << PAGE_NUMBER_BITS) - 1)) << PAGE_BITS);
}

static uint64_t next_top(uint64_t top, const struct tk_program_thread *thread)
{
	return ((top >> PAGE_NUMBER_BITS) + 1) << PAGE_NUMBER_BITS | (uintptr_t)thread >> PAGE_BITS;
}

void *tk_map_pages(size_t bytes)
{
	int saved_errno = errno;
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	errno = saved_errno;
	return pages == MAP_FAILED ? NULL : pages;
}

static struct tk_program_thread *take(void)
{
	for (uint64_t top = free_top; thread_at(top);)
		if (atomic_compare_exchange_weak(&free_top, &top,
						 next_top(top, thread_at(top)->next_free)))
			return thread_at(top);

	struct tk_program_thread *thread = tk_map_pages(sizeof *thread);
	if (!thread)
		return NULL;
	thread->older = tk_link.newest_thread;
	while (!atomic_compare_exchange_weak(&tk_link.newest_thread, &thread->older, thread))
		continue;
	return thread;
}

static void give_back(struct tk_program_thread *thread)
{
	thread->tid = 0;
	thread->name = NULL;
	thread->idle = false;
	thread->labels.count = thread->labels.skipped = thread->labels.overflowed = 0;
	uint64_t top = free_top;
	do
		thread->next_free = thread_at(top);
	while (!atomic_compare_exchange_weak(&free_top, &top, next_top(top, thread)));
}

// A later destructor that uses the library takes a state again, and this runs again.
static void leave(void *thread)
{
	tk_own = NULL;
	if (tk_link.agent)
		tk_agent()->bind(NULL);
	give_back(thread);
}

// libc keeps the id in the thread's descriptor, and gives it out only as part of a clock's.
static pid_t own_tid(void)
{
	clockid_t clock = 0;
	pthread_getcpuclockid(pthread_self(), &clock);
	return (pid_t)(~(unsigned)clock >> 3);
}

struct tk_program_thread *tk_own_thread(void)
{
	struct tk_program_thread *thread = tk_own;
	if (TK_LIKELY(thread) || !(thread = take()))
		return thread;
	tk_own = thread;
	thread->tid = own_tid();
	if (has_exit_key)
		pthread_setspecific(exit_key, thread);
	if (tk_link.agent)
		tk_agent()->bind(thread);
	return thread;
}

void tk_threads_forget_others(void)
{
	free_top = 0;
	for (struct tk_program_thread *thread = tk_link.newest_thread; thread;
	     thread = thread->older) {
		if (thread == tk_own)
			thread->tid = own_tid();
		else
			give_back(thread);
	}
}

void tk_threads_prepare(void)
{
	has_exit_key = !pthread_key_create(&exit_key, leave);
}

TOKAY_API struct tk_link *tokay_private_link(void)
{
	return &tk_link;
}

// A recording that starts may be reading the old name, so its memory stays mapped.
static char *room_for_name(struct tk_program_thread *thread, size_t size)
{
	if (size <= sizeof thread->short_name)
		return thread->short_name;
	if (size > thread->long_name_bytes) {
		thread->long_name = tk_map_pages(2 * size);
		thread->long_name_bytes = thread->long_name ? 2 * size : 0;
	}
	return thread->long_name;
}

void tokay_thread_register(const char *name)
{
	struct tk_program_thread *thread = name ? tk_own_thread() : NULL;
	if (!thread)
		return;
	size_t size = strlen(name) + 1;
	char *room = room_for_name(thread, size);
	thread->name = room ? memcpy(room, name, size) : NULL;
	if (tk_link.agent)
		tk_agent()->name_thread(0, name);
}

void tokay_thread_unregister(void)
{
	if (tk_own)
		atomic_store_explicit(&tk_own->name, NULL, memory_order_relaxed);
}

// They do not nest: a loop may say twice that it is about to wait, and only once that it has woken.
static void set_idle(bool idle)
{
	struct tk_program_thread *thread = tk_own_thread();
	if (thread)
		thread->idle = idle;
	if (tk_link.agent)
		tk_agent()->set_idle(idle);
}

void tokay_idle_begin(void)
{
	set_idle(true);
}

void tokay_idle_end(void)
{
	set_idle(false);
}
