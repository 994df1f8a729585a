// Blocks all signals, works, fails to exec, works on, and execs argv[1]. Without an argument, it is
// that second image: it unblocks them.
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "support/work.h"

FRAME static void after_failed_exec(void)
{
	spin(120);
}

int main(int argc, char **argv)
{
	sigset_t all, old;
	sigfillset(&all);
	if (argc < 2) {
		sigpending(&old);
		REQUIRE(sigisemptyset(&old));
		sigprocmask(SIG_UNBLOCK, &all, &old);
		printf("blocked %lx\n", old.__val[0]);
		spin(20);
		return 0;
	}
	sigprocmask(SIG_BLOCK, &all, NULL);
	spin(20);
	REQUIRE(execl("/no/such/program", "none", NULL) && errno == ENOENT);
	after_failed_exec();
	execl(argv[1], argv[1], NULL);
	return 1;
}
