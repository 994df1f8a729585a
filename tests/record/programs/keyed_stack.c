// Works on a stack that has a protection key, which a signal handler may not read at first.
#include <sys/mman.h>
#include <ucontext.h>

#include "support/work.h"

enum {
	STACK_BYTES = 1 << 18,
};

FRAME static void work(void)
{
	spin(100);
}

int main(void)
{
	int key = pkey_alloc(0, 0), denied = pkey_alloc(0, PKEY_DISABLE_WRITE);
	void *stack = mmap(NULL, STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(key > 0 && !pkey_mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE, key));
	ucontext_t here, there;
	getcontext(&there);
	there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
	there.uc_link = &here;
	makecontext(&there, work, 0);
	swapcontext(&here, &there);
	printf("rights %d %d\n", pkey_get(key), pkey_get(denied));
	return 0;
}
