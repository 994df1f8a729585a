// Usage: waiter SHAPE
//
// Starts a thread for each kind of wait, below frames of the given shape, and waits in main too.
#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

// Not static, so that the compiler neither specialises nor renames them.
#define FRAME __attribute__((noinline, visibility("default")))
#define INLINE static inline __attribute__((always_inline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
	SLEEP,
	POLL,
	SELECT,
	EPOLL,
	MUTEX,
	CONDITION,
	SEMAPHORE,
	PIPE,
	SOCKET,
	KINDS
};

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int pipe_fds[2];
static int socket_fds[2];
static volatile size_t dynamic_size = 4000;

INLINE void wait_for_ever(long kind)
{
	struct epoll_event event;
	if (kind == SLEEP)
		sleep(1000);
	else if (kind == POLL)
		poll(NULL, 0, -1);
	else if (kind == SELECT)
		select(0, NULL, NULL, NULL, NULL);
	else if (kind == EPOLL)
		epoll_wait(epoll_create1(0), &event, 1, -1);
	else if (kind == MUTEX)
		pthread_mutex_lock(&held);
	else if (kind == CONDITION && !pthread_mutex_lock(&guard))
		pthread_cond_wait(&condition, &guard);
	else if (kind == SEMAPHORE)
		sem_wait(&semaphore);
	else if (kind == PIPE)
		KEEP(read(pipe_fds[0], &event, 1));
	else
		recv(socket_fds[0], &event, 1, 0);
	KEEP(kind);
}

FRAME void plain(long kind)
{
	wait_for_ever(kind);
}

FRAME void large(long kind)
{
	char bytes[1 << 20];
	KEEP(bytes);
	wait_for_ever(kind);
}

FRAME void aligned(long kind)
{
	_Alignas(256) char bytes[300];
	KEEP(bytes);
	wait_for_ever(kind);
}

// Leaves dead frames behind, whose chains still lead to the outermost frame.
FRAME void litter(int depth) // NOLINT(misc-no-recursion)
{
	char bytes[100];
	KEEP(bytes);
	if (depth)
		litter(depth - 1);
	KEEP(bytes);
}

FRAME void with_alloca(long kind)
{
	KEEP(alloca(dynamic_size));
	wait_for_ever(kind);
}

FRAME void over_litter(long kind)
{
	litter(20);
	with_alloca(kind);
	KEEP(kind);
}

FRAME void by_pointer(long kind)
{
	void (*volatile dead)(int) = litter;
	void (*volatile live)(long) = with_alloca;
	dead(20);
	live(kind);
	KEEP(kind);
}

// NOLINTNEXTLINE(misc-no-recursion)
FRAME void recurse_with_alloca(long kind, int depth, size_t size)
{
	KEEP(alloca(size));
	if (depth)
		recurse_with_alloca(kind, depth - 1, size);
	else if (kind >= 0)
		wait_for_ever(kind);
	KEEP(kind);
}

// The dead frames are of the waiting function itself.
FRAME void over_own_litter(long kind)
{
	recurse_with_alloca(-1, 10, dynamic_size / 100);
	recurse_with_alloca(kind, 0, dynamic_size);
	KEEP(kind);
}

FRAME void by_tail_call(long kind)
{
	with_alloca(kind);
}

FRAME void recurse(long kind, int depth) // NOLINT(misc-no-recursion)
{
	if (depth > 1)
		recurse(kind, depth - 1);
	else
		plain(kind);
	KEEP(kind);
}

FRAME void deep(long kind)
{
	recurse(kind, kind == PIPE ? 10000 : 100);
	KEEP(kind);
}

static __thread long handler_kind;

FRAME void handler(int number)
{
	wait_for_ever(handler_kind);
}

FRAME void in_handler(long kind)
{
	if (kind % 2)
		sigaltstack(&(stack_t){.ss_sp = malloc(1 << 17), .ss_size = 1 << 17}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
		  NULL);
	handler_kind = kind;
	KEEP(raise(SIGUSR1));
}

static void (*shape)(long kind);

FRAME void *thread_main(void *kind)
{
	shape((long)kind);
	return NULL;
}

int main(int argc, char **argv)
{
#define SHAPE(name) shape = strcmp(argv[1], #name) ? shape : (name)
	SHAPE(plain);
	SHAPE(large);
	SHAPE(aligned);
	SHAPE(over_litter);
	SHAPE(by_pointer);
	SHAPE(over_own_litter);
	SHAPE(by_tail_call);
	SHAPE(deep);
	SHAPE(in_handler);
	if (!shape || pipe(pipe_fds) || socketpair(AF_UNIX, SOCK_STREAM, 0, socket_fds) ||
	    sem_init(&semaphore, 0, 0) || pthread_mutex_lock(&held))
		return 1;
	for (long kind = SLEEP + 1; kind < KINDS; kind++) {
		pthread_t thread;
		pthread_create(&thread, NULL, thread_main, (void *)kind);
	}
	shape(SLEEP);
	return 0;
}
