// See libfirst.c.
#include "support/work.h"

__thread char scratch[256];

FRAME static void second_inner(double ms)
{
	volatile char frame[3000];
	frame[0] = scratch[0]++;
	spin(ms);
	scratch[1] = frame[0];
}

void enter(double ms)
{
	second_inner(ms);
	STAY;
}
