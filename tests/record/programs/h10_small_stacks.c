// Works on a nearly full thread stack, and in a slow handler on a small alternate stack.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "support/work.h"

enum {
	PAGE = 4096,
	ROOM = 512
};

static stack_t alternate;

FRAME static void nearly_full(void)
{
	spin(120);
}

static void *fill_stack(void *unused)
{
	pthread_attr_t attributes;
	char *low;
	size_t size;
	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, (void **)&low, &size);
	volatile char *filler = alloca((size_t)((char *)&size - low - ROOM));
	filler[0] = 1;
	nearly_full();
	STAY;
	return NULL;
}

FRAME static void slow_handler(int number)
{
	REQUIRE((size_t)((char *)&number - (char *)alternate.ss_sp) < alternate.ss_size);
	spin(120);
}

int main(void)
{
	// Lazy binding needs more room than is left later.
	spin(0.1);
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
	REQUIRE(!pthread_create(&thread, &attributes, fill_stack, NULL));
	pthread_join(thread, NULL);

	// Room for one signal frame, not for two.
	alternate.ss_size = getauxval(AT_MINSIGSTKSZ) + ROOM;
	char *pages = mmap(NULL, PAGE + alternate.ss_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(pages, PAGE, PROT_NONE);
	alternate.ss_sp = pages + PAGE;
	REQUIRE(!sigaltstack(&alternate, NULL));
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = slow_handler, .sa_flags = SA_ONSTACK},
		  NULL);
	return raise(SIGUSR1);
}
