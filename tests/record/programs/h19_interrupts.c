// Works, and prints a line for each SIGINT, SIGTERM and SIGCONT, until its input ends.
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "support/work.h"

static void tell(int number)
{
	const char *line = number == SIGINT ? "int\n" : number == SIGTERM ? "end\n" : "go!\n";
	if (write(1, line, 4) != 4)
		_exit(99);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		signal(SIGINT, tell);
		signal(SIGTERM, tell);
	}
	signal(SIGCONT, tell);
	spin(30);
	printf("pid %d\n", getpid());
	fflush(stdout);
	while (poll(&(struct pollfd){.events = POLLIN}, 1, 5) <= 0)
		spin_briefly();
	return 0;
}
