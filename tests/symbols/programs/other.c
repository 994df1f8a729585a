// The second file of the C program.
#include "shared.h"

static KEPT void twin(unsigned long rounds)
{
	churn(rounds);
	sink += 2;
}

void other_work(unsigned long rounds)
{
	twin(rounds);
	sink++;
}
