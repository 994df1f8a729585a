// Waits once for each kind of object, in wait_NAME, until another thread or process gets to
// wake_NAME. Prints how long each wait took. With arguments, it makes only the waits that they
// name.
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "timed.h"

enum {
	WAIT_MS = 600
};

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER, *heap_lock;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static sem_t free_slots;
static int gate, ends[2], listener, lock_fd;
static struct sockaddr_in address;
static pthread_t helper;
static pid_t child;
static char block[1 << 16];
static struct {
	sem_t ready, posted;
	_Atomic pid_t waiter;
} * shared;

// The waiter sleeps for WAIT_MS at least, however long it is kept from the CPU.
static void let_it_wait(void)
{
	REQUIRE(!sem_post(&shared->ready));
	for (char path[64], line[512] = ""; !strstr(line, ") S "); usleep(1000)) {
		snprintf(path, sizeof path, "/proc/%d/stat", shared->waiter);
		int fd = open(path, O_RDONLY);
		line[fd < 0 ? 0 : read(fd, line, sizeof line - 1)] = 0;
		close(fd);
	}
	REQUIRE(!usleep(WAIT_MS * 1000));
}

#define CASE(name, setup, wait, ...)        \
	static void set_up_##name(void)     \
	{                                   \
		setup;                      \
	}                                   \
	FRAME static void wait_##name(void) \
	{                                   \
		REQUIRE(wait);              \
	}                                   \
	FRAME static void wake_##name(void) \
	{                                   \
		__VA_ARGS__;                \
	}

static void open_pipe(void)
{
	REQUIRE(!pipe(ends));
}

static void listen_on_loopback(void)
{
	address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
	listener = socket(AF_INET, SOCK_STREAM, 0);
	REQUIRE(!bind(listener, &address, sizeof address) && !listen(listener, 1) &&
		!getsockname(listener, &address, &(socklen_t){sizeof address}));
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
}

static void connect_on_loopback(void)
{
	listen_on_loopback();
	REQUIRE(!connect(ends[1], &address, sizeof address));
	ends[0] = accept(listener, NULL, NULL);
	printf("port %d\n", ntohs(address.sin_port));
}

static int epoll_for(int fd)
{
	int epoll = epoll_create1(0);
	REQUIRE(!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {&gate}}));
	return epoll;
}

static void on_signal(int number)
{
}

#define ONE(call) REQUIRE((call) == 1)

CASE(mutex, , !pthread_mutex_lock(&ledger_lock), pthread_mutex_lock(&ledger_lock); let_it_wait();
     REQUIRE(!pthread_mutex_unlock(&ledger_lock)))
CASE(heap_mutex, heap_lock = calloc(1, sizeof ledger_lock), !pthread_mutex_lock(heap_lock),
     pthread_mutex_lock(heap_lock);
     let_it_wait(); REQUIRE(!pthread_mutex_unlock(heap_lock)))
CASE(rwlock, , !pthread_rwlock_rdlock(&table_lock), pthread_rwlock_wrlock(&table_lock);
     let_it_wait(); REQUIRE(!pthread_rwlock_unlock(&table_lock)))
CASE(condvar, pthread_mutex_lock(&queue_lock), !pthread_cond_wait(&queue_filled, &queue_lock),
     let_it_wait();
     REQUIRE(!pthread_cond_signal(&queue_filled)))
CASE(semaphore, sem_init(&free_slots, 0, 0), !sem_wait(&free_slots), let_it_wait();
     REQUIRE(!sem_post(&free_slots)))
CASE(futex, , !syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 0, NULL), let_it_wait();
     ONE(syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, 1)))
CASE(join, , !pthread_join(helper, NULL), let_it_wait())
CASE(eventfd, ends[0] = eventfd(0, 0), poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) == 1,
     let_it_wait();
     REQUIRE(write(ends[0], &(uint64_t){1}, 8) == 8))
CASE(timer, , !usleep(WAIT_MS * 1000), sem_post(&shared->ready))
CASE(file, lock_fd = open("wakers.lock", O_RDWR | O_CREAT, 0600), !flock(lock_fd, LOCK_EX),
     int fd = open("wakers.lock", O_RDWR);
     flock(fd, LOCK_EX); let_it_wait(); close(fd))
// From here on, the waker is a process.
CASE(shared_semaphore, , !sem_wait(&shared->posted), let_it_wait();
     REQUIRE(!sem_post(&shared->posted)))
CASE(pipe, open_pipe(), read(ends[0], block, 1) == 1, let_it_wait(); ONE(write(ends[1], "", 1)))
CASE(stdio, open_pipe(), fgetc(fdopen(ends[0], "r")) == 'x', FILE *out = fdopen(ends[1], "w");
     let_it_wait(); fputc('x', out); REQUIRE(!fflush(out)))
CASE(full_pipe, open_pipe(); REQUIRE(write(ends[1], block, fcntl(ends[1], F_SETPIPE_SZ, 4096)) > 0),
			     write(ends[1], block, 4096) > 0, let_it_wait();
     REQUIRE(read(ends[0], block, sizeof block) > 0))
CASE(tcp, connect_on_loopback(), recv(ends[0], block, 1, 0) == 1, let_it_wait();
     ONE(send(ends[1], "", 1, 0)))
CASE(accept, listen_on_loopback(), accept(listener, NULL, NULL) >= 0, let_it_wait();
     REQUIRE(!connect(ends[1], &address, sizeof address)))
CASE(unix, REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends)),
     epoll_wait(epoll_for(ends[0]), &(struct epoll_event){0}, 1, -1) == 1, let_it_wait();
     ONE(write(ends[1], "", 1)))
CASE(hang_up, REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends)),
     !close(ends[1]) && epoll_wait(epoll_for(ends[0]), &(struct epoll_event){0}, 1, -1) == 1,
     close(ends[0]);
     let_it_wait())
CASE(signal, signal(SIGUSR1, on_signal), poll(&(struct pollfd){-1}, 1, -1) == -1, let_it_wait();
     REQUIRE(!kill(getppid(), SIGUSR1)))
CASE(child, , waitpid(child, NULL, 0) == child, let_it_wait())

#define ROW(name, is_process) {#name, set_up_##name, wait_##name, wake_##name, is_process},

static const struct wait_case {
	const char *name;
	void (*set_up)(void), (*wait)(void), (*wake)(void);
	int is_process;
} cases[] = {
	// clang-format off
	ROW(mutex, 0) ROW(heap_mutex, 0) ROW(rwlock, 0) ROW(condvar, 0) ROW(semaphore, 0)
	ROW(futex, 0) ROW(join, 0) ROW(eventfd, 0) ROW(timer, 0) ROW(file, 0)
	ROW(shared_semaphore, 1) ROW(pipe, 1) ROW(stdio, 1) ROW(full_pipe, 1) ROW(tcp, 1)
	ROW(accept, 1) ROW(unix, 1) ROW(hang_up, 1) ROW(signal, 1) ROW(child, 1)
	// clang-format on
};

static void *run_waker(void *argument)
{
	const struct wait_case *chosen = argument;
	prctl(PR_SET_NAME, chosen->name);
	chosen->wake();
	return NULL;
}

static void run(const struct wait_case *chosen)
{
	chosen->set_up();
	shared->waiter = 0;
	fflush(stdout);
	if (!chosen->is_process) {
		REQUIRE(!pthread_create(&helper, NULL, run_waker, (void *)chosen));
	} else if (!(child = fork())) {
		run_waker((void *)chosen);
		_exit(0);
	}
	REQUIRE(!sem_wait(&shared->ready));
	double waited_ms = 0;
	TIMED(waited_ms, shared->waiter = getpid(); chosen->wait());
	printf("%s %f\n", chosen->name, waited_ms);
	if (chosen->is_process)
		waitpid(child, NULL, 0);
	else if (chosen->wait != wait_join)
		pthread_join(helper, NULL);
	// The kernel's count of its time ready goes with the thread, so it stays until that is
	// read.
	syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0,
		&(struct timespec){0, WAIT_MS * 1000000L});
}

// Each case has a process to itself, so they all wait at once, among unrelated wakes.
int main(int argc, char **argv)
{
	for (const struct wait_case *row = cases; row < cases + sizeof cases / sizeof *cases;
	     row++) {
		int wanted = argc == 1;
		for (int i = 1; i < argc; i++)
			wanted |= !strcmp(argv[i], row->name);
		if (!wanted || fork())
			continue;
		shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		REQUIRE(!sem_init(&shared->ready, 1, 0) && !sem_init(&shared->posted, 1, 0));
		run(row);
		return 0;
	}
	for (int status; wait(&status) > 0;)
		REQUIRE(!status);
	return 0;
}
