// An OpenMP team whose workers wait inside a region, and then for the next one.
#include "waits/programs/timed.h"

FRAME static void in_region(void)
{
	REQUIRE(!usleep(100 * 1000));
}

int main(void)
{
#pragma omp parallel num_threads(3)
	in_region();
	return usleep(400 * 1000);
}
