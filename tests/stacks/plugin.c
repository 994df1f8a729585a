// A library whose one exported function, NAME, computes for 150 ms in the static function INNER.
#include <time.h>

static __attribute__((noinline, noipa)) void INNER(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC * 3 / 20; clock() < end;)
		for (volatile int i = 0; i < 200000; i++)
			continue;
}

__attribute__((noinline, noipa)) void NAME(void)
{
	INNER();
	__asm__ volatile("");
}

void entry(void)
{
	NAME();
	__asm__ volatile("");
}
