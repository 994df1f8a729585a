// Keeps the loader busy for so long that the recorder gives up waiting for the agent.
#include <stdlib.h>

#include "heap/programs/site.h"

SITE void kept(void)
{
	KEEP(malloc(5000));
}

// The loader calls it before any constructor.
__attribute__((used)) static void (*resolve(void))(void)
{
	for (long i = 0; i < 400000000; i++)
		KEEP(i);
	return kept;
}

void allocate(void) __attribute__((ifunc("resolve")));

int main(void)
{
	allocate();
	return 0;
}
