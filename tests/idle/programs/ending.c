// An event loop, and several ways for its thread to end. The argument says which.
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int ready[2];

static FRAME void deadlock(void)
{
	pthread_mutex_lock(&lock);
	REQUIRE(write(ready[1], "", 1) == 1);
	pthread_mutex_lock(&lock);
	STAY;
}

static FRAME void clean_up(void)
{
	usleep(200 * 1000);
	STAY;
}

static FRAME void *run_loop(void *way)
{
	for (int turn = 0; turn < 6; turn++) {
		poll(NULL, 0, 5);
		if (turn == 5 && strstr(way, "hangs"))
			deadlock();
	}
	if (!strcmp(way, "leaves-the-loop"))
		clean_up();
	return NULL;
}

static void *end_process(void *by_signal)
{
	char byte;
	REQUIRE(read(ready[0], &byte, 1) == 1);
	usleep(300 * 1000);
	if (by_signal)
		raise(SIGKILL);
	exit(0);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2 && !pipe(ready));
	pthread_t thread;
	if (!strcmp(argv[1], "thread-hangs")) {
		REQUIRE(!pthread_create(&thread, NULL, run_loop, argv[1]));
		end_process(NULL);
	}
	if (!strcmp(argv[1], "hangs"))
		REQUIRE(!pthread_create(&thread, NULL, end_process, argv));
	run_loop(argv[1]);
	if (!strcmp(argv[1], "killed-after-the-loop")) {
		clean_up();
		raise(SIGKILL);
	}
}
