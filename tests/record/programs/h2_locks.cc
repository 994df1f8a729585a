// Threads spend their time holding the locks of malloc, the loader and the C++ unwinder.
#include <dlfcn.h>
#include <link.h>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/work.h"

static void allocate()
{
	for (int round = 0; round < 100; round++) {
		for (size_t size = 1; size < 1 << 19; size *= 3) {
			void *volatile block = malloc(size);
			free(block);
		}
	}
}

static void load()
{
	void *library = dlopen("./libfirst.so", RTLD_LAZY);
	REQUIRE(library);
	reinterpret_cast<void (*)(double)>(dlsym(library, "enter"))(0);
	dlclose(library);
}

static void list_libraries()
{
	dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
}

static void throw_and_catch()
{
	try {
		throw std::runtime_error("thrown");
	} catch (const std::exception &) {
	}
}

int main()
{
	std::vector<std::thread> threads;
	for (auto step : {allocate, load, load, list_libraries, throw_and_catch})
		threads.emplace_back([step] { FOR_CPU_MS(120, step()); });
	for (auto &thread : threads)
		thread.join();
}
