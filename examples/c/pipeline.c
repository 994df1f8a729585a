// A producer and a worker, which describe themselves and make their own recording.
//
//	cc -O2 -g pipeline.c $(pkg-config --cflags --libs tokay) -o pipeline
//	./pipeline && tokay view pipeline.tokay
#include <pthread.h>
#include <stdio.h>
#include <tokay.h>
#include <unistd.h>

struct job {
	long rounds;
	uint64_t flow;
};

static struct tokay_counter waiting = {"jobs waiting", "count", 0, 0};
static int queue[2];

static void compress(const struct job *job)
{
	TOKAY_LABEL_IN("Compress", "Codec");
	TOKAY_SPAN("job");
	for (volatile long round = 0; round < job->rounds; round++)
		continue;
}

static void *work(void *unused)
{
	tokay_thread_register("Compression worker");
	for (;;) {
		struct job job;
		tokay_idle_begin();
		ssize_t size = read(queue[0], &job, sizeof job);
		tokay_idle_end();
		if (size != sizeof job)
			return unused;
		tokay_counter_add(&waiting, -1);
		tokay_flow_end(job.flow, "job taken");
		compress(&job);
	}
}

static int fail(const char *error)
{
	fprintf(stderr, "pipeline: %s\n", error);
	return 1;
}

int main(void)
{
	const char *error = tokay_start(NULL);
	if (error)
		return fail(error);
	pthread_t worker;
	if (pipe(queue) || pthread_create(&worker, NULL, work, NULL))
		return fail("cannot start the worker");

	for (long i = 1; i <= 5; i++) {
		struct job job = {i * 5000000, tokay_flow_begin("job posted")};
		tokay_counter_add(&waiting, 1);
		if (write(queue[1], &job, sizeof job) != sizeof job)
			return fail("cannot post a job");
		usleep(60000);
	}
	close(queue[1]);
	pthread_join(worker, NULL);

	if ((error = tokay_stop()) || (error = tokay_save("pipeline.tokay")))
		return fail(error);
	return 0;
}
