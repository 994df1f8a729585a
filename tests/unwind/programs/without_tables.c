// Ordinary compiled code with neither unwind tables nor, mostly, frame pointers.
#include <alloca.h>

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

void scenes_without_tables(void (*callback)(void));

__attribute__((noinline)) static long many_registers(void (*callback)(void), long n)
{
	long a = n, b = n + 1, c = n + 2, d = n + 3;
	for (long i = 0; i < n; i++) {
		callback();
		a += b;
		b ^= c;
		c += d * i;
		d -= a;
	}
	return a + b + c + d;
}

__attribute__((noinline)) static void with_alloca(void (*callback)(void), long n)
{
	char *bytes = alloca(n);
	KEEP(bytes);
	KEEP(many_registers(callback, n));
	KEEP(bytes);
}

void scenes_without_tables(void (*callback)(void))
{
	static volatile long rounds = 2;
	char local[300];
	KEEP(local);
	with_alloca(callback, rounds);
	KEEP(local);
}
