// An event loop that follows a script: loop WAIT STEP...
//
// WAIT is the call that the loop waits in. Each STEP is a letter and a number of milliseconds:
//   i  the loop waits that long, which ends a turn      w  a handler works
//   p  a handler waits in a poll of its own             s  a handler sleeps
//   l  a handler waits for a lock                       n  that many short turns, never waiting
//   r  a handler reads a byte of input
// It prints the start and end of each "wait", "turn" and stretch of "work", in milliseconds from
// its "origin", and then its totals.
#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "timed.h"

int checked_poll(struct pollfd *fds, nfds_t count, int ms, size_t size) __asm__("__poll_chk");

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int quiet[2], epoll_fd;
static double origin_ms, idle_ms, blocked_ms;

FRAME static void work(int ms)
{
	double start_ms = wall_ms();
	spin(ms);
	printf("work %f %f\n", start_ms - origin_ms, wall_ms() - origin_ms);
}

FRAME static void own_poll(int ms)
{
	REQUIRE(!poll(&(struct pollfd){quiet[0], POLLIN}, 1, ms));
}

FRAME static void own_sleep(int ms)
{
	REQUIRE(!usleep((unsigned)ms * 1000));
}

static struct timespec after(int ms)
{
	double until_ms = clock_ms(CLOCK_REALTIME) + ms;
	time_t seconds = (time_t)(until_ms / 1e3);
	long ns = (long)((until_ms - (double)seconds * 1e3) * 1e6);
	return (struct timespec){seconds, ns < 0 ? 0 : ns};
}

FRAME static void own_lock(int ms)
{
	struct timespec until = after(ms);
	REQUIRE(pthread_mutex_timedlock(&held, &until));
}

FRAME static long wait_on_condition(int ms)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
	struct timespec until = after(ms);
	pthread_mutex_lock(&lock);
	int status = pthread_cond_timedwait(&arrived, &lock, &until);
	pthread_mutex_unlock(&lock);
	return status != ETIMEDOUT;
}

// Exits with status 77 where io_uring is denied.
FRAME static long wait_on_ring(struct timespec time)
{
	static long ring = -1;
	if (ring < 0 && (ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0})) < 0)
		exit(77);
	struct io_uring_getevents_arg limit = {.ts = (uintptr_t)&time};
	syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
		&limit, sizeof limit);
	return errno != ETIME;
}

FRAME static void handle(char kind, int ms)
{
	if (kind == 'w')
		work(ms);
	else if (kind == 'r')
		REQUIRE(getchar() != EOF);
	else
		TIMED(blocked_ms, (kind == 'p'   ? own_poll
				   : kind == 's' ? own_sleep
						 : own_lock)(ms));
	STAY;
}

static inline __attribute__((always_inline)) long wait_in(const char *call, int ms)
{
	struct pollfd fd = {quiet[0], POLLIN};
	struct timespec time = {ms / 1000, ms % 1000 * 1000000L};
	struct epoll_event event;
	if (!strcmp(call, "poll"))
		return poll(&fd, 1, ms);
	if (!strcmp(call, "__poll_chk"))
		return checked_poll(&fd, 1, ms, sizeof fd);
	if (!strcmp(call, "ppoll"))
		return ppoll(&fd, 1, &time, NULL);
	if (!strcmp(call, "select"))
		return select(0, NULL, NULL, NULL, &(struct timeval){ms / 1000, ms % 1000 * 1000L});
	if (!strcmp(call, "pselect"))
		return pselect(0, NULL, NULL, NULL, &time, NULL);
	if (!strcmp(call, "epoll_wait"))
		return epoll_wait(epoll_fd, &event, 1, ms);
	if (!strcmp(call, "epoll_pwait"))
		return epoll_pwait(epoll_fd, &event, 1, ms, NULL);
	if (!strcmp(call, "raw"))
		return syscall(SYS_epoll_pwait, epoll_fd, &event, 1, ms, NULL, 8);
	if (!strcmp(call, "cond"))
		return wait_on_condition(ms);
	if (!strcmp(call, "io_uring"))
		return wait_on_ring(time);
	REQUIRE(!strcmp(call, "inline"));
	long result = SYS_poll;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(&fd), "S"(1), "d"(ms)
			 : "rcx", "r11", "memory");
	return result;
}

FRAME static void run_loop(const char *call, char **steps)
{
	double woke_ms = 0;
	for (int short_turns = 0; *steps; steps += !short_turns) {
		char kind = **steps;
		int ms = (int)strtol(*steps + 1, NULL, 10);
		if (kind != 'i' && kind != 'n') {
			handle(kind, ms);
			continue;
		}
		if (kind == 'n') {
			short_turns = (short_turns ? short_turns : ms) - 1;
			spin(0.3);
		}
		double asleep_before_ms = asleep_ms(), now_ms = wall_ms();
		long ready = wait_in(call, kind == 'i' ? ms : 0);
		double back_ms = wall_ms();
		REQUIRE(!ready);
		idle_ms += asleep_ms() - asleep_before_ms;
		if (woke_ms)
			printf("turn %f %f\n", woke_ms - origin_ms, now_ms - origin_ms);
		printf("wait %f %f\n", now_ms - origin_ms, back_ms - origin_ms);
		woke_ms = back_ms;
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 2 && !pipe(quiet) && (epoll_fd = epoll_create1(0)) >= 0);
	pthread_mutex_lock(&held);
	double unix_ms;
	do {
		origin_ms = wall_ms();
		unix_ms = clock_ms(CLOCK_REALTIME);
	} while (wall_ms() - origin_ms > 0.01);
	printf("origin %f\n", unix_ms);
	run_loop(argv[1], argv + 2);
	printf("idle %f\nblocked %f\n", idle_ms, blocked_ms);
	return 0;
}
