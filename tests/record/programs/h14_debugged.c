// Prints its pid, and naps for as many milliseconds at a time as its argument says. Once a debugger
// sets `attached`, it works, passing a milestone now and then, until its input ends.
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/work.h"

static volatile int attached;

FRAME static void milestone(void)
{
	STAY;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	printf("%d\n", getpid());
	fflush(stdout);
	while (!attached)
		poll(NULL, 0, argc > 1 ? atoi(argv[1]) : 10);
	while (!poll(&(struct pollfd){.events = POLLIN}, 1, 0)) {
		spin(50);
		milestone();
	}
	return 0;
}
