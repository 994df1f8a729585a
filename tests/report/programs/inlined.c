// Works in a function that is inlined into its caller.
#include "support/work.h"

static inline __attribute__((always_inline)) void checksum(void)
{
	spin(60);
}

FRAME static void save(void)
{
	checksum();
	STAY;
}

int main(void)
{
	save();
	return 0;
}
