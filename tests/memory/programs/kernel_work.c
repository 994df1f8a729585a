// Spends its time in known ways, and prints the CPU time of each in milliseconds, and its faults.
// The argument is how many milliseconds each part takes.
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define PART __attribute__((noinline, noclone))

enum {
	BYTES = 2 << 20,
	PAGE = 4096,
};

static char *memory;
static int pipe_ends[2];

static double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static long faults(void)
{
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

PART static void touch_pages(void)
{
	for (size_t at = 0; at < BYTES; at += PAGE)
		((volatile char *)memory)[at] = 1;
}

// A string instruction sets the same flag as a fault does.
PART static void fill(void)
{
#if defined(__x86_64__)
	void *to = memory;
	size_t count = BYTES;
	__asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(1) : "memory");
#else
	memset(memory, 1, BYTES);
#endif
}

PART static void fault(void)
{
	madvise(memory, BYTES, MADV_DONTNEED);
	touch_pages();
	__asm__ volatile("");
}

PART static void fault_in_fill(void)
{
	madvise(memory, BYTES, MADV_DONTNEED);
	fill();
	__asm__ volatile("");
}

PART static void compute(void)
{
	for (int i = 0; i < 8; i++)
		fill();
	__asm__ volatile("");
}

PART static void call(void)
{
	static int zero;
	zero = zero ? zero : open("/dev/zero", O_RDONLY);
	for (int i = 0; i < 8; i++)
		if (read(zero, memory, BYTES) < 0)
			abort();
}

PART static void run(const char *name, void (*part)(void), double ms)
{
	// Each part is one turn of an event loop.
	for (int i = 0; i < 5; i++)
		poll(&(struct pollfd){pipe_ends[0], POLLIN}, 1, 1);
	long first_faults = faults();
	double start = cpu_ms();
	while (part && cpu_ms() < start + ms)
		part();
	printf("%s %f\n%s faults %ld\n", name, cpu_ms() - start, name, faults() - first_faults);
}

int main(int argc, char **argv)
{
	double ms = argc > 1 ? strtod(argv[1], NULL) : 100;
	memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, BYTES, MADV_NOHUGEPAGE);
	if (pipe(pipe_ends))
		return 1;
	static const struct {
		const char *name;
		void (*part)(void);
	} parts[] = {{"fault", fault},
		     {"fault_in_fill", fault_in_fill},
		     {"compute", compute},
		     {"call", call},
		     {"end", NULL}};
#pragma GCC unroll 1
	for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
		run(parts[i].name, parts[i].part, ms);
	printf("faults %ld\n", faults());
}
