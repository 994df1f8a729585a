// Survives the truncation of a mapped file.
#include "symbols/guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local bool *volatile current;
static struct sigaction previous;
static uintptr_t page_size;

static bool replace_with_zeros(void *address)
{
	void *page = (char *)address - (uintptr_t)address % page_size;
	return mmap(page, page_size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	       MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	if (current && info->si_code == BUS_ADRERR && replace_with_zeros(info->si_addr)) {
		*current = true;
	} else if (previous.sa_flags & SA_SIGINFO) {
		previous.sa_sigaction(number, info, context);
	} else {
		sigaction(number, &previous, NULL);
		raise(number);
	}
	errno = saved_errno;
}

static void install(void)
{
	page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
	sigaction(SIGBUS, &action, &previous);
}

bool *tk_guard_enter(bool *faulted)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, install);
	bool *outer = current;
	current = faulted;
	return outer;
}

void tk_guard_leave(bool *const *outer)
{
	current = *outer;
}
