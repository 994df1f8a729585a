// Prints its pid, and once a debugger sets `attached`, works, passing a milestone now and then,
// until its input ends.
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/work.h"

static volatile int attached;

FRAME static void milestone(void)
{
	STAY;
}

int main(void)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	printf("%d\n", getpid());
	fflush(stdout);
	while (!attached)
		usleep(10000);
	while (!poll(&(struct pollfd){.events = POLLIN}, 1, 0)) {
		spin(50);
		milestone();
	}
	return 0;
}
