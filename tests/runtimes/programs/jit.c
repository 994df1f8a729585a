// Generates one function after another at the same address, and names each in a perf map.
// With an argument, it generates one, and names it only as it exits.
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/work.h"

// push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";

FRAME static void under_first(void)
{
	spin(150);
}

FRAME static void under_second(void)
{
	spin(150);
}

int main(int argc, char **argv)
{
	char path[32];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(map && page != MAP_FAILED);
	for (int i = 0; i < (argc > 1 ? 1 : 2); i++) {
		memcpy(page, code, sizeof code);
		fprintf(map, "no line\n%p %zx %s\n", page, sizeof code,
			i ? "the second" : "the first");
		if (argc == 1)
			fflush(map);
		((void (*)(void (*)(void)))page)(i ? under_second : under_first);
	}
	printf("pid %d\n", getpid());
}
