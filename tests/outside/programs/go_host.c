// go_host LIBRARY: loads a library that is written in Go, and calls it.
#include <dlfcn.h>

#include "support/work.h"

FRAME static void host_work(void)
{
	spin(150);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	host_work();
	void *library = dlopen(argv[1], RTLD_NOW);
	REQUIRE(library);
	((void (*)(void))dlsym(library, "Work"))();
	host_work();
	puts("finished 1");
	return 0;
}
