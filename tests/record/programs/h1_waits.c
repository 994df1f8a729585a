// Work alternates with waits and large transfers that are never retried.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/work.h"

enum {
	BYTES = 8 << 20,
	PAUSE_US = 200
};

static void work_and_wait(int socket, int zero, int file, int epoll)
{
	static char data[BYTES];
	struct timespec pause = {.tv_nsec = PAUSE_US * 1000L};
	sigset_t none;
	sigemptyset(&none);

	errno = EDOM;
	spin(0.7);
	REQUIRE(errno == EDOM);
	double start_ms = clock_ms(CLOCK_MONOTONIC);
	REQUIRE(!nanosleep(&pause, NULL));
	REQUIRE(!ppoll(NULL, 0, &pause, &none));
	REQUIRE(!poll(NULL, 0, 1));
	REQUIRE(!epoll_wait(epoll, &(struct epoll_event){0}, 1, 1));
	REQUIRE(clock_ms(CLOCK_MONOTONIC) - start_ms >= 2.4);
	REQUIRE(read(zero, data, BYTES) == BYTES);
	REQUIRE(pwrite(file, data, BYTES / 8, 0) == BYTES / 8);
	REQUIRE(recv(socket, data, 1, 0) == -1 && errno == EAGAIN);
}

int main(void)
{
	int ends[2], zero = open("/dev/zero", O_RDONLY), file = fileno(tmpfile());
	int epoll = epoll_create1(0);
	struct timeval timeout = {.tv_usec = PAUSE_US};
	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	REQUIRE(!setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
	sigset_t all;
	sigfillset(&all);
	for (int round = 0; round < 120; round++) {
		sigprocmask(round < 60 ? SIG_UNBLOCK : SIG_BLOCK, &all, NULL);
		work_and_wait(ends[0], zero, file, epoll);
	}
	spin(50);
	return 0;
}
