// A program with inlined calls, recursion, a cold part, and a static function whose name recurs in
// other.c. Its argument is the rounds of work.
#include <stdio.h>
#include <stdlib.h>

#include "shared.h"

volatile unsigned long sink;
static void (*volatile churn_pointer)(unsigned long) = churn;

static KEPT void twin(unsigned long rounds)
{
	churn(rounds); // line: twin
}

KEPT __attribute__((cold)) void complain(unsigned long rounds)
{
	printf("%lu is odd\n", rounds);
}

KEPT void with_cold_part(unsigned long rounds)
{
	if (rounds == 12345) {
		complain(rounds);
		complain(sink);
		abort();
	}
	churn_pointer(rounds);
	sink++;
}

KEPT void descend(unsigned depth, unsigned long rounds)
{
	if (depth)
		descend(depth - 1, rounds); // line: recurse
	else
		churn(rounds); // line: bottom
	sink++;
}

// Gives the optimiser a reason to make a specialised copy.
static __attribute__((noinline)) void cloned(unsigned long rounds, unsigned long step)
{
	for (unsigned long i = 0; i < rounds; i += step)
		sink += i;
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	twin(rounds);
	other_work(rounds);
	with_cold_part(rounds);
	descend(20, rounds);
	cloned(rounds, 3);
	return 0;
}
