// The programs of the memory benchmark. Each prints seconds of CPU time.
//
//	pairs COUNT    that of one malloc and free, 20 frames deep, with sizes from 16 to 512 bytes
//	time CMD...    that of a command, without that of a recorder around it
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	DEPTH = 20,
	LIVE_BLOCKS = 4096,
};

static double cpu_seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void replace_blocks(long count, int depth)
{
	static void *blocks[LIVE_BLOCKS];
	if (depth)
		replace_blocks(count, depth - 1);
	for (long i = 0; !depth && i < count; i++) {
		free(blocks[i % LIVE_BLOCKS]);
		blocks[i % LIVE_BLOCKS] = malloc(16 + (size_t)(i * 13 % 32) * 16);
	}
	__asm__ volatile("" : : "r"(blocks) : "memory");
}

static int time_command(char **command)
{
	if (!fork()) {
		execvp(command[0], command);
		_exit(127);
	}
	int status;
	struct rusage usage;
	wait3(&status, 0, &usage);
	printf("\n%g\n", (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
				 (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
	return status != 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "time"))
		return time_command(argv + 2);
	long count = strtol(argv[2], NULL, 10);
	replace_blocks(LIVE_BLOCKS, DEPTH);
	double start = cpu_seconds();
	replace_blocks(count, DEPTH);
	printf("pair %g\n", (cpu_seconds() - start) / (double)count);
	return 0;
}
