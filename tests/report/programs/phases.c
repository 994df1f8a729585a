// Four functions that take turns, in fixed shares. The argument adds that many percent of the
// total to `parse`.
#include "support/work.h"

static inline __attribute__((always_inline)) void work(long units)
{
	while (units--)
		spin_briefly();
}

#define PHASE(name)                        \
	static FRAME void name(long units) \
	{                                  \
		work(units);               \
	}

PHASE(parse)
PHASE(layout)
PHASE(paint)
PHASE(store)

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	long gain = strtol(argv[1], NULL, 10);
	while (cpu_ms() < 8000) {
		parse(10 + gain);
		layout(45);
		paint(30);
		store(15);
	}
}
