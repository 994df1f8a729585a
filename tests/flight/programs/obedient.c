// Does what each line of its input says, and answers with the milliseconds of CPU time it took.
//
//	early MS, middle MS, late MS   spins in a function of that name
//	wander MS                      spins in ever new stacks, on short-lived threads and children
//	stall MS                       turns an event loop, once for that long
//	signals                        answers how many SIGUSR1 and SIGUSR2 it has had
//	die SIGNAL                     raises it
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

static volatile sig_atomic_t signals;

FRAME static double early(double ms)
{
	return spin(ms);
}

FRAME static double middle(double ms)
{
	return spin(ms);
}

FRAME static double late(double ms)
{
	return spin(ms);
}

// NOLINTBEGIN(misc-no-recursion): the stacks are the point.
static void turn(uint64_t path);

FRAME static void left(uint64_t path)
{
	turn(path);
	STAY;
}

FRAME static void right(uint64_t path)
{
	turn(path);
	STAY;
}

FRAME static void turn(uint64_t path)
{
	if (path == 1)
		spin_briefly();
	else
		(path & 1 ? left : right)(path >> 1);
	STAY;
}
// NOLINTEND(misc-no-recursion)

FRAME static void *wander(void *unused)
{
	static uint64_t path = 1;
	char name[16];
	snprintf(name, sizeof name, "w%x", (unsigned)path);
	pthread_setname_np(pthread_self(), name);
	for (double end_ms = cpu_ms() + 10; cpu_ms() < end_ms;) {
		path = path * 6364136223846793005 + 1442695040888963407;
		turn(path >> 24 | UINT64_C(1) << 40);
	}
	return NULL;
}

static double churn(double ms)
{
	double start_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID), used_ms;
	while ((used_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - start_ms) < ms) {
		pthread_t thread;
		REQUIRE(!pthread_create(&thread, NULL, wander, NULL) &&
			!pthread_join(thread, NULL));
		pid_t child = fork();
		if (!child)
			_exit(0);
		REQUIRE(waitpid(child, NULL, 0) == child);
	}
	return used_ms;
}

FRAME static double stall(double ms)
{
	double used_ms = 0;
	for (int i = 0; i < 12; i++) {
		poll(&(struct pollfd){.fd = -1}, 1, 1);
		used_ms += i == 8 ? spin(ms) : 0;
	}
	return used_ms;
}

static void count(int number)
{
	signals++;
}

int main(void)
{
	signal(SIGUSR1, count);
	signal(SIGUSR2, count);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	for (char line[64]; fgets(line, sizeof line, stdin);) {
		char *number = line + strcspn(line, " \n");
		*number++ = 0;
		double amount = strtod(number, NULL);
		double answer = !strcmp(line, "early")    ? early(amount)
				: !strcmp(line, "middle") ? middle(amount)
				: !strcmp(line, "late")   ? late(amount)
				: !strcmp(line, "wander") ? churn(amount)
				: !strcmp(line, "stall")  ? stall(amount)
				: !strcmp(line, "die")    ? raise((int)amount)
							  : signals;
		printf("%f\n", answer);
		fflush(stdout);
	}
}
