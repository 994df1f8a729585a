// "turns N": two threads wake each other N times, and the asker says how often it slept.
// "deadlock": two threads take two locks in opposite orders.
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "timed.h"

static sem_t asked, answered;
static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;
static int turns;

FRAME static void answer(void)
{
	for (double until_ms = wall_ms() + 0.03; wall_ms() < until_ms;)
		continue;
	REQUIRE(!sem_post(&answered));
}

static void *run_answerer(void *unused)
{
	prctl(PR_SET_NAME, "answerer");
	for (int i = 0; i < turns; i++) {
		REQUIRE(!sem_wait(&asked));
		answer();
	}
	return NULL;
}

static void *run_asker(void *unused)
{
	prctl(PR_SET_NAME, "asker");
	for (int i = 0; i < turns; i++)
		REQUIRE(!sem_post(&asked) && !sem_wait(&answered));
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	printf("sleeps %ld\n", usage.ru_nvcsw);
	return NULL;
}

static void *take_both(void *is_backward)
{
	prctl(PR_SET_NAME, is_backward ? "backward" : "forward");
	pthread_mutex_lock(is_backward ? &second_lock : &first_lock);
	pthread_barrier_wait(&both_hold);
	REQUIRE(!pthread_mutex_lock(is_backward ? &first_lock : &second_lock));
	return NULL;
}

int main(int argc, char **argv)
{
	int deadlocks = !strcmp(argv[1], "deadlock");
	turns = deadlocks ? 0 : (int)strtol(argv[2], NULL, 10);
	REQUIRE(!sem_init(&asked, 0, 0) && !sem_init(&answered, 0, 0) &&
		!pthread_barrier_init(&both_hold, NULL, 2));
	pthread_t one, other;
	REQUIRE(!pthread_create(&one, NULL, deadlocks ? take_both : run_asker, NULL));
	REQUIRE(!pthread_create(&other, NULL, deadlocks ? take_both : run_answerer, &one));
	return pthread_join(one, NULL) || pthread_join(other, NULL);
}
