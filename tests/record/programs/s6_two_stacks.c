// For each line of input, switches quickly between two deep stacks that share no frame but main.
#include "support/work.h"

enum {
	DEPTH = 3000
};

#define DESCENT(name)                                                     \
	FRAME static void name(int depth) /* NOLINT(misc-no-recursion) */ \
	{                                                                 \
		if (depth)                                                \
			name(depth - 1);                                  \
		else                                                      \
			for (int i = 0; i < 20; i++)                      \
				spin_briefly();                           \
		STAY;                                                     \
	}

DESCENT(left)
DESCENT(right)

int main(void)
{
	setlinebuf(stdout);
	puts("ready");
	for (char line[16]; fgets(line, sizeof line, stdin); puts("done"))
		FOR_CPU_MS(250, (left(DEPTH), right(DEPTH)));
	printf("thread %f\n", cpu_ms());
	return 0;
}
