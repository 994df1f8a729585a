// Does what only a process with one thread and no other child can, in main and after fork.
#include <errno.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

FRAME static void in_new_namespace(void)
{
	printf("unshare: %d\n", unshare(CLONE_NEWUSER) ? errno : 0);
	fflush(stdout);
	spin(100);
}

int main(void)
{
	if (!fork()) {
		in_new_namespace();
		return 0;
	}
	REQUIRE(wait(NULL) > 0 && waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD);
	in_new_namespace();
	return 0;
}
