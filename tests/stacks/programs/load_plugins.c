// Loads libraries in the ways that leave no file behind, and runs each for a while.
// Usage: load_plugins HOW LIBRARY...
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void run(const char *how, const char *library)
{
	int is_memfd = strstr(how, "memfd") != NULL;
	int fd = is_memfd ? memfd_create("plugin", 0)
			  : open("plugin.so", O_CREAT | O_WRONLY | O_TRUNC, 0755);
	if (sendfile(fd, open(library, O_RDONLY), NULL, 1 << 24) <= 0)
		exit(1);
	char path[32] = "./plugin.so";
	if (is_memfd)
		snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	void *handle = dlopen(path, RTLD_NOW);
	if (strstr(how, "delete"))
		unlink(path);
	if (!strstr(how, "kept"))
		close(fd);
	((void (*)(void))dlsym(handle, "entry"))();
	dlclose(handle);
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		run(argv[1], argv[i]);
	return 0;
}
