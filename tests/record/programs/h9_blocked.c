// Every thread blocks every signal, and one waits for them all, by sigwait and by signalfd.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "support/work.h"

static sigset_t all;

FRAME static void *work(void *unused)
{
	sigset_t mask;
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	REQUIRE(sigismember(&mask, SIGTRAP) && sigismember(&mask, SIGPROF));
	spin(150);
	return NULL;
}

FRAME static void *watch(void *unused)
{
	int fd = signalfd(-1, &all, SFD_NONBLOCK), number;
	for (int round = 0; round < 10; round++) {
		struct signalfd_siginfo info;
		spin(10);
		REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
		REQUIRE(read(fd, &info, sizeof info) < 0 && errno == EAGAIN);
	}
	kill(getpid(), SIGUSR1);
	REQUIRE(!sigwait(&all, &number) && number == SIGUSR1);
	kill(getpid(), SIGTRAP);
	REQUIRE(!sigwait(&all, &number) && number == SIGTRAP);
	return NULL;
}

int main(void)
{
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_t thread;
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	pthread_create(&thread, NULL, watch, NULL);
	pthread_join(thread, NULL);
	return 0;
}
