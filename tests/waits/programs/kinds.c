// Waits once in each of nine ways, never retrying, and prints how long each wait took.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

#include "timed.h"

enum {
	WAIT_MS = 250
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore, begun, holding;
static int pipe_ends[2], socket_ends[2];

static void pause_when_begun(void)
{
	REQUIRE(!sem_wait(&begun));
	REQUIRE(!usleep(WAIT_MS * 1000));
}

static void *release_each(void *unused)
{
	pthread_mutex_lock(&mutex);
	sem_post(&holding);
	pause_when_begun();
	pthread_mutex_unlock(&mutex);
	pause_when_begun();
	pthread_mutex_lock(&guard);
	pthread_cond_signal(&condition);
	pthread_mutex_unlock(&guard);
	pause_when_begun();
	sem_post(&semaphore);
	pause_when_begun();
	REQUIRE(write(pipe_ends[1], "", 1) == 1);
	pause_when_begun();
	REQUIRE(send(socket_ends[1], "", 1, 0) == 1);
	return NULL;
}

FRAME static void in_sleep(void)
{
	REQUIRE(!nanosleep(&(struct timespec){0, WAIT_MS * 1000000L}, NULL));
}

FRAME static void in_poll(void)
{
	REQUIRE(!poll(&(struct pollfd){pipe_ends[0], POLLIN}, 1, WAIT_MS));
}

FRAME static void in_select(void)
{
	REQUIRE(!select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000L}));
}

FRAME static void in_epoll(void)
{
	REQUIRE(!epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, WAIT_MS));
}

FRAME static void in_mutex(void)
{
	sem_post(&begun);
	REQUIRE(!pthread_mutex_lock(&mutex));
}

FRAME static void in_condition(void)
{
	pthread_mutex_lock(&guard);
	sem_post(&begun);
	REQUIRE(!pthread_cond_wait(&condition, &guard));
}

FRAME static void in_semaphore(void)
{
	sem_post(&begun);
	REQUIRE(!sem_wait(&semaphore));
}

FRAME static void in_pipe(void)
{
	sem_post(&begun);
	REQUIRE(read(pipe_ends[0], &(char){0}, 1) == 1);
}

FRAME static void in_socket(void)
{
	sem_post(&begun);
	REQUIRE(recv(socket_ends[0], &(char){0}, 1, 0) == 1);
}

FRAME static void measure(const char *name, void (*wait)(void))
{
	double waited_ms = 0;
	TIMED(waited_ms, wait());
	printf("%s %f\n", name, waited_ms);
}

#define MEASURE(wait) measure(#wait, wait)

int main(void)
{
	REQUIRE(!pipe(pipe_ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends));
	REQUIRE(!sem_init(&semaphore, 0, 0) && !sem_init(&begun, 0, 0) &&
		!sem_init(&holding, 0, 0));
	pthread_t helper;
	REQUIRE(!pthread_create(&helper, NULL, release_each, NULL) && !sem_wait(&holding));
	MEASURE(in_sleep);
	MEASURE(in_poll);
	MEASURE(in_select);
	MEASURE(in_epoll);
	MEASURE(in_mutex);
	MEASURE(in_condition);
	MEASURE(in_semaphore);
	MEASURE(in_pipe);
	MEASURE(in_socket);
	return pthread_join(helper, NULL);
}
