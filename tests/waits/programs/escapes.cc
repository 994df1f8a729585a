// Leaves the calls that the agent times in every unusual way, and prints what came of it.
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "support/work.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, held = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t never, started;
static int ends[2], sink, word;
static std::atomic<int> unwound;
static sigjmp_buf escape;

struct guard {
	pthread_mutex_t *locked;
	~guard()
	{
		unwound++;
		if (locked)
			pthread_mutex_unlock(locked);
	}
};

// A cancellation may come at any instruction of these calls, and must still run the destructor.
static void *wait_until_cancelled(void *argument)
{
	long way = reinterpret_cast<long>(argument);
	guard counted{way == 0 ? &mutex : nullptr};
	if (way == 0)
		pthread_mutex_lock(&mutex);
	sem_post(&started);
	for (char byte = 0;;) {
		if (way == 0)
			pthread_cond_wait(&condition, &mutex);
		else if (way == 1)
			sem_wait(&never);
		else if (way == 2)
			REQUIRE(read(ends[0], &byte, 1) == 1);
		else if (way == 3)
			usleep(1);
		else
			REQUIRE(write(sink, &byte, 1) == 1);
	}
}

static void cancel_many()
{
	for (long i = 0; i < 100; i++) {
		pthread_t thread;
		void *result;
		REQUIRE(!pthread_create(&thread, nullptr, wait_until_cancelled,
					reinterpret_cast<void *>(i % 5)));
		REQUIRE(!sem_wait(&started) && !pthread_cancel(thread) &&
			!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
	}
	printf("unwound %d\n", unwound.load());
}

static void on_alarm(void (*handler)(int))
{
	struct sigaction action = {};
	action.sa_handler = handler;
	sigaction(SIGALRM, &action, nullptr);
	struct itimerval often = {{0, 2000}, {0, 2000}};
	setitimer(ITIMER_REAL, &often, nullptr);
}

static void report(const char *name, long result)
{
	printf("%s %ld %d\n", name, result, errno);
	errno = 0;
}

int main()
{
	REQUIRE(!pipe(ends) && !sem_init(&never, 0, 0) && !sem_init(&started, 0, 0));
	sink = open("/dev/null", O_WRONLY);
	cancel_many();

	errno = 0;
	char byte;
	struct timespec brief = {0, 100000};
	report("timed out", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &brief));
	report("changed", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, nullptr));
	report("unmapped", syscall(SYS_futex, 8, FUTEX_WAIT_PRIVATE, 0, nullptr));
	report("nobody", syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1));
	report("closed", write(999, "", 1));
	report("written", write(sink, "", 1));
	on_alarm([](int) {});
	report("futex", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, nullptr));
	report("semaphore", sem_wait(&never));
	report("read", read(ends[0], &byte, 1));

	pthread_mutex_lock(&held);
	static volatile int jumps;
	if (!sigsetjmp(escape, 1))
		on_alarm([](int) { siglongjmp(escape, 1); });
	else
		jumps = jumps + 1;
	if (jumps < 5)
		pthread_mutex_lock(&held);
	if (jumps < 10)
		REQUIRE(read(ends[0], &byte, 1) == 1);
	signal(SIGALRM, SIG_IGN);
	printf("jumped out %d\n", jumps >= 10);
}
