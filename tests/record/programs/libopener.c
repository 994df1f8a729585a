// Loads a library by its bare name, which only this library's own RUNPATH can find.
#include <dlfcn.h>

#include "support/work.h"

void enter(double ms)
{
	void *library = dlopen("libfirst.so", RTLD_NOW);
	REQUIRE(library);
	((void (*)(double))dlsym(library, "enter"))(ms);
	dlclose(library);
}
