// Has a child that sets a title for ps and is killed, and a thread that changes its name.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

// The test sends a line once the recording shows what came before.
static void wait_for_line(void)
{
	char byte;
	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		;
}

static void *load_then_save(void *unused)
{
	pthread_setname_np(pthread_self(), "loader");
	spin(20);
	wait_for_line();
	pthread_setname_np(pthread_self(), "saver");
	spin(20);
	return NULL;
}

int main(int argc, char **argv)
{
	pid_t writer = fork();
	if (!writer) {
		size_t room = (size_t)(argv[argc - 1] + strlen(argv[argc - 1]) - argv[0]);
		strncpy(argv[0], "db: writer", room);
		for (;;) {
			spin(1);
			usleep(20 * 1000);
		}
	}
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, load_then_save, NULL));
	pthread_join(thread, NULL);
	kill(writer, SIGTERM);
	// The child stays a zombie, so that its status can be read on any kernel.
	REQUIRE(!waitid(P_PID, (id_t)writer, &(siginfo_t){0}, WEXITED | WNOWAIT));
	wait_for_line();
	return 3;
}
