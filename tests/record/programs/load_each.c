// load_each ROUNDS MS LIBRARY...: loads each library in turn, works in it and unloads it. Prints
// the CPU time in each, and how often one took the place of the one before.
#include <dlfcn.h>
#include <link.h>

#include "support/work.h"

int main(int argc, char **argv)
{
	double used_ms[8] = {0};
	int reused = 0;
	uintptr_t last_address = 0;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		for (int i = 3; i < argc; i++) {
			struct link_map *library = dlopen(argv[i], RTLD_LAZY);
			REQUIRE(library);
			reused += library->l_addr == last_address;
			last_address = library->l_addr;
			double start_ms = cpu_ms();
			((void (*)(double))dlsym(library, "enter"))(strtod(argv[2], NULL));
			used_ms[i] += cpu_ms() - start_ms;
			dlclose(library);
		}
	}
	for (int i = 3; i < argc; i++)
		printf("%s %f\n", argv[i], used_ms[i]);
	printf("reused %d\n", reused);
	return 0;
}
