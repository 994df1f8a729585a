// Prints the nanoseconds that one use of a lock takes: locks WAY COUNT.
//
// "mutex" and "semaphore" are not contended, and give the fastest of many batches, so that samples
// do not count. In "condvar" and "hand-over" two threads take turns, and each turn wakes the other.
// In "crowd", four threads take one mutex as fast as they can.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	BATCH = 2000,
	CROWD = 4,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ring[3] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
				  PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t ready;
static sem_t semaphore;
static long count, turn;

static double now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *do_nothing(void *unused)
{
	return NULL;
}

static double time_alone(int uses_semaphore)
{
	// glibc leaves out the atomic instructions until there has been a second thread.
	pthread_t other;
	pthread_create(&other, NULL, do_nothing, NULL);
	pthread_join(other, NULL);
	sem_init(&semaphore, 0, 1);
	double best_ns = 1e18;
	for (long done = 0; done < count; done += BATCH) {
		double start_ns = now_ns();
		for (int i = 0; i < BATCH && uses_semaphore; i++) {
			sem_wait(&semaphore);
			sem_post(&semaphore);
		}
		for (int i = 0; i < BATCH && !uses_semaphore; i++) {
			pthread_mutex_lock(&mutex);
			pthread_mutex_unlock(&mutex);
		}
		double took_ns = now_ns() - start_ns;
		best_ns = took_ns < best_ns ? took_ns : best_ns;
	}
	return best_ns / BATCH;
}

static void *signal_in_turn(void *index)
{
	pthread_barrier_wait(&ready);
	for (long i = (long)index; i < count; i += 2) {
		pthread_mutex_lock(&mutex);
		while (turn != i)
			pthread_cond_wait(&changed, &mutex);
		turn++;
		pthread_mutex_unlock(&mutex);
		pthread_cond_signal(&changed);
	}
	return NULL;
}

// Each holds one of three mutexes and takes the next, so neither can get ahead of the other.
static void *chase(void *index)
{
	long held = (long)index;
	pthread_mutex_lock(&ring[held]);
	pthread_barrier_wait(&ready);
	for (long i = 0; i < count; i++, held = (held + 1) % 3) {
		pthread_mutex_lock(&ring[(held + 1) % 3]);
		pthread_mutex_unlock(&ring[held]);
	}
	pthread_mutex_unlock(&ring[held]);
	return NULL;
}

static void *jostle(void *index)
{
	pthread_barrier_wait(&ready);
	for (long i = 0; i < count / CROWD; i++) {
		pthread_mutex_lock(&mutex);
		for (volatile int step = 0; step < 100; step++)
			continue;
		pthread_mutex_unlock(&mutex);
	}
	return NULL;
}

static double time_together(void *(*routine)(void *), long thread_count)
{
	pthread_t threads[CROWD];
	pthread_barrier_init(&ready, NULL, (unsigned)thread_count + 1);
	for (long i = 0; i < thread_count; i++)
		pthread_create(&threads[i], NULL, routine, (void *)i);
	double start_ns = now_ns();
	pthread_barrier_wait(&ready);
	for (long i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	return (now_ns() - start_ns) / (double)count;
}

int main(int argc, char **argv)
{
	const char *way = argv[1];
	count = strtol(argv[2], NULL, 10);
	printf("%f\n", !strcmp(way, "condvar")     ? time_together(signal_in_turn, 2)
		       : !strcmp(way, "hand-over") ? time_together(chase, 2)
		       : !strcmp(way, "crowd")     ? time_together(jostle, CROWD)
						   : time_alone(!strcmp(way, "semaphore")));
	return 0;
}
