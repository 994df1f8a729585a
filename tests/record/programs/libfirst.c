// A library to load and unload. libsecond.c has the same size, but other names and a larger frame.
#include "support/work.h"

__thread char scratch[256];

FRAME static void first_inner(double ms)
{
	scratch[0]++;
	spin(ms);
}

void enter(double ms)
{
	first_inner(ms);
	STAY;
}
