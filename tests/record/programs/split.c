// Splits CPU time between user code, system calls and page faults, on argv[1] threads, and prints
// the true milliseconds of each function and thread. With "contend" as argv[2], the threads also
// keep sleeping on the kernel's lock for the address space.
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/work.h"

enum {
	COMPUTE,
	LIGHT,
	READ,
	FAULT,
	PARTS,
	MOST_THREADS = 8,
	BYTES = 4 << 20
};

struct worker {
	pthread_t thread;
	char name[16];
	double part_ms[PARTS], total_ms;
};

static double scale;
static bool contend;

FRAME static double compute(double ms)
{
	return spin(ms);
}

FRAME static double compute_less(double ms)
{
	return spin(ms);
}

FRAME static double read_zeros(double ms)
{
	static char zeros[BYTES];
	int fd = open("/dev/zero", O_RDONLY);
	double reading_ms = FOR_CPU_MS(ms, REQUIRE(read(fd, zeros, BYTES) == BYTES));
	close(fd);
	return reading_ms;
}

static char *map_pages(void)
{
	char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(pages != MAP_FAILED);
	madvise(pages, BYTES, MADV_NOHUGEPAGE);
	return pages;
}

// Returns pages that have yet to be touched.
static char *touch_and_renew(char *pages)
{
	for (size_t at = 0; at < BYTES; at += 4096)
		((volatile char *)pages)[at] = 1;
	REQUIRE(!(contend ? munmap(pages, BYTES) : madvise(pages, BYTES, MADV_DONTNEED)));
	return contend ? map_pages() : pages;
}

FRAME static double touch_pages(double ms)
{
	char *pages = map_pages();
	return FOR_CPU_MS(ms, pages = touch_and_renew(pages));
}

FRAME static void *work(void *argument)
{
	struct worker *worker = argument;
	pthread_setname_np(pthread_self(), worker->name);
	worker->part_ms[COMPUTE] = compute(800 * scale);
	worker->part_ms[READ] = read_zeros(700 * scale);
	worker->part_ms[LIGHT] = compute_less(600 * scale);
	worker->part_ms[FAULT] = touch_pages(700 * scale);
	worker->total_ms = cpu_ms();
	return NULL;
}

int main(int argc, char **argv)
{
	static const char *const names[] = {"compute", "compute_less", "read_zeros", "touch_pages"};
	static struct worker workers[MOST_THREADS];
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	scale = count > 1 ? 0.6 : 1;
	contend = argc > 2 && !strcmp(argv[2], "contend");
	for (int i = 0; i < count; i++) {
		snprintf(workers[i].name, sizeof workers[i].name, "worker-%c", 'a' + i);
		REQUIRE(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	}
	double part_ms[PARTS] = {0};
	for (int i = 0; i < count; i++) {
		pthread_join(workers[i].thread, NULL);
		printf("%s %f\n", workers[i].name, workers[i].total_ms);
		for (int part = 0; part < PARTS; part++)
			part_ms[part] += workers[i].part_ms[part];
	}
	for (int part = 0; part < PARTS; part++)
		printf("%s %f\n", names[part], part_ms[part]);
	return 0;
}
