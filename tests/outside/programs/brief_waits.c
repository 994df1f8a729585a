// Work alternates with waits that are never retried, and that the kernel does not restart after a
// stop. A signal that the program asks for must still interrupt one.
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "support/work.h"

static void on_alarm(int number)
{
}

int main(void)
{
	int ends[2], epoll = epoll_create1(0);
	struct timeval timeout = {.tv_usec = 100};
	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	REQUIRE(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
	sigset_t none;
	sigemptyset(&none);
	struct epoll_event event;
	for (int round = 0; round < 3000; round++) {
		spin_briefly();
		REQUIRE(sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 1000}) == -1 &&
			errno == EAGAIN);
		if (round % 50)
			continue;
		REQUIRE(!epoll_wait(epoll, &event, 1, 1));
		spin_briefly();
		REQUIRE(recv(ends[0], &event, 1, 0) == -1 && errno == EAGAIN);
	}

	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 500}, {.tv_usec = 500}}, NULL);
	for (int round = 0; round < 200; round++)
		REQUIRE(epoll_wait(epoll, &event, 1, -1) == -1 && errno == EINTR);
	return 0;
}
