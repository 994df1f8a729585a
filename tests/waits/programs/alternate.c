// Takes turns between two waits with stacks of their own: alternate ROUNDS FIRST_US SECOND_US.
// With a fourth argument it first says "begun" and turns itself non-dumpable if that is "hide".
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "timed.h"

// The agent times usleep, but not this, which only polling can see.
#define SLEEP(us) REQUIRE(!syscall(SYS_nanosleep, &(struct timespec){0, (us)*1000L}, NULL))

FRAME static void first_inner(unsigned us)
{
	SLEEP(us);
}

FRAME static void first_outer(unsigned us)
{
	first_inner(us);
	STAY;
}

FRAME static void second_inner(unsigned us)
{
	SLEEP(us);
}

FRAME static void second_outer(unsigned us)
{
	second_inner(us);
	STAY;
}

int main(int argc, char **argv)
{
	double first_ms = 0, second_ms = 0;
	ready_ms();
	if (argc > 4) {
		REQUIRE(!prctl(PR_SET_DUMPABLE, strcmp(argv[4], "hide") != 0));
		REQUIRE(write(STDERR_FILENO, "begun\n", 6) == 6);
	}
	for (long rounds = strtol(argv[1], NULL, 10); rounds--;) {
		// Uneven lengths keep it out of step with the recorder.
		unsigned percent = 50 + (unsigned)(rounds * 37 % 101);
		TIMED(first_ms, first_outer((unsigned)strtol(argv[2], NULL, 10) * percent / 100));
		TIMED(second_ms, second_outer((unsigned)strtol(argv[3], NULL, 10) * percent / 100));
	}
	printf("first_inner %f\nsecond_inner %f\n", first_ms, second_ms);
	return 0;
}
