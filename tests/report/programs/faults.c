// Programs for `tokay explain`: argv[1] names one with a single planted fault, or a healthy one.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/work.h"

enum {
	WORKERS = 4,
};

// A function that works in its own code, and not in an inlined helper.
#define STEP(name)                                                    \
	FRAME static void name(double ms)                             \
	{                                                             \
		FOR_CPU_MS(ms, for (int i = 0; i < 40000; i++) STAY); \
	}

STEP(parse)
STEP(check)
STEP(plan)
STEP(join)
STEP(sort)
STEP(filter)
STEP(format)
STEP(compress)
STEP(encrypt)
STEP(deliver)

// Work that is spread evenly over ten functions.
static void work_evenly(double ms)
{
	void (*const steps[])(double) = {parse,  check,  plan,     join,    sort,
					 filter, format, compress, encrypt, deliver};
	for (size_t i = 0; i < 10; i++)
		steps[i](ms / 10);
}

static void run_threads(void *(*entry)(void *), int count, void (*meanwhile)(void))
{
	pthread_t threads[8];
	for (int i = 0; i < count; i++) {
		REQUIRE(!pthread_create(&threads[i], NULL, entry, NULL));
		pthread_setname_np(threads[i], "worker");
	}
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void *work_alone(void *unused)
{
	work_evenly(150);
	return NULL;
}

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

FRAME static void update_cache(void)
{
	pthread_mutex_lock(&cache_lock);
	work_evenly(60);
	pthread_mutex_unlock(&cache_lock);
	STAY;
}

static void *contend(void *unused)
{
	update_cache();
	return NULL;
}

FRAME static void fetch_settings(void)
{
	usleep(400 * 1000);
	STAY;
}

static sem_t jobs;

static void *take_jobs(void *unused)
{
	for (int i = 0; i < 3; i++) {
		sem_wait(&jobs);
		spin_briefly();
	}
	return NULL;
}

static void feed_slowly(void)
{
	for (int round = 0; round < 3; round++) {
		work_evenly(100);
		for (int i = 0; i < WORKERS; i++)
			sem_post(&jobs);
	}
}

// Calls `turn` every 20 ms or so, with the part of `ms` that has passed, for eight turns at least.
FRAME static void event_loop(double ms, void (*turn)(double progress))
{
	double start_ms = clock_ms(CLOCK_MONOTONIC), progress = 0;
	for (int turns = 0; turns < 8 || progress < 1; turns++) {
		poll(NULL, 0, 20);
		progress = (clock_ms(CLOCK_MONOTONIC) - start_ms) / ms;
		turn(progress);
	}
}

static void do_little(double progress)
{
	spin_briefly();
}

static void feed_nothing(void)
{
	event_loop(400, do_little);
	for (int i = 0; i < 3 * WORKERS; i++)
		sem_post(&jobs);
}

STEP(rebuild_index)

static void stall_once(double progress)
{
	static int turns;
	if (++turns == 4)
		rebuild_index(250);
	STAY;
}

static void touch_pages(double megabytes)
{
	static double touched;
	size_t size = megabytes > touched ? (size_t)((megabytes - touched) * (1 << 20)) : 0;
	if (size)
		REQUIRE(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
			     0) != MAP_FAILED);
	touched = megabytes;
}

static void leak(double progress)
{
	touch_pages(40 * progress);
}

static void fill_at_start(double progress)
{
	touch_pages(40);
}

static void *tick(void *unused)
{
	for (int i = 0; i < 4; i++)
		usleep(100 * 1000);
	return NULL;
}

static void serve(void)
{
	event_loop(450, do_little);
}

static void *crowd(void *unused)
{
	work_evenly(40);
	return NULL;
}

static void pin_to_one_cpu(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	REQUIRE(!sched_setaffinity(0, sizeof one, &one));
}

#define MODE(name) if (!strcmp(argv[1], name))

int main(int argc, char **argv)
{
	sem_init(&jobs, 0, 0);
	MODE("hot")
	{
		work_evenly(60);
		rebuild_index(200);
	}
	MODE("lock") run_threads(contend, WORKERS, NULL);
	MODE("sleep")
	{
		work_evenly(30);
		fetch_settings();
	}
	MODE("jank") event_loop(400, stall_once);
	MODE("leak") event_loop(1200, leak);
	MODE("starved") run_threads(take_jobs, WORKERS, feed_slowly);
	MODE("idle-pool") run_threads(take_jobs, WORKERS, feed_nothing);
	MODE("crowd")
	{
		pin_to_one_cpu();
		run_threads(crowd, 6, NULL);
	}

	MODE("even") work_evenly(250);
	MODE("joined") run_threads(work_alone, 2, NULL);
	MODE("server") run_threads(tick, 1, serve);
	MODE("warm-up") event_loop(600, fill_at_start);
	return 0;
}
