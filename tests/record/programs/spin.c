// Works for argv[1] ms, says so, and then does what argv[2] says: crash, kill or wait (for a line).
#include <signal.h>
#include <string.h>

#include "support/work.h"

FRAME static double work(double ms)
{
	return spin(ms);
}

int main(int argc, char **argv)
{
	printf("work %f\n", work(strtod(argv[1], NULL)));
	fflush(stdout);
	const char *end = argc > 2 ? argv[2] : "";
	if (!strcmp(end, "crash"))
		raise(SIGSEGV);
	if (!strcmp(end, "kill"))
		raise(SIGKILL);
	if (!strcmp(end, "wait") && getchar() != EOF)
		printf("afterwards %f\n", spin(100));
	return 0;
}
