// attacher attach|seize: traces a child that is already at work, and counts the signals that it
// sees.
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

int main(int argc, char **argv)
{
	int ready[2], traced[2];
	char byte = 0;
	REQUIRE(!pipe(ready) && !pipe(traced));
	pid_t child = fork();
	if (!child) {
		REQUIRE(write(ready[1], &byte, 1) == 1 && read(traced[0], &byte, 1) == 1);
		FOR_CPU_MS(100, spin_briefly());
		raise(SIGUSR1);
		return 0;
	}
	REQUIRE(read(ready[0], &byte, 1) == 1);
	REQUIRE(!ptrace(strcmp(argv[1], "seize") ? PTRACE_ATTACH : PTRACE_SEIZE, child, 0, 0));
	REQUIRE(write(traced[1], &byte, 1) == 1);
	int status;
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		printf("stopped by %d\n", WSTOPSIG(status));
		ptrace(PTRACE_CONT, child, 0, 0);
	}
	return status;
}
