// What the two files of the C program share.
#pragma once

#define KEPT __attribute__((noinline, used))

extern volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long value)
{
	return (value ^ value >> 7) * 0x9e3779b97f4a7c15;
}

// Both inlined and called through a pointer.
static inline __attribute__((always_inline)) void churn(unsigned long rounds)
{
	for (unsigned long i = 0; i < rounds; i++)
		sink = mix(sink + i); // line: churn
}

void other_work(unsigned long rounds);
