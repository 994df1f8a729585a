// Forks twice, closes every descriptor, and opens files of its own on those numbers.
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/work.h"

enum {
	FILES = 32
};

FRAME static void *serve(void *unused)
{
	spin(100);
	return NULL;
}

int main(void)
{
	REQUIRE(dup(0) == 3);
	if (fork() || setsid() < 0 || fork())
		return 0;
	close_range(0, ~0U, 0);
	for (int fd = 0; fd < FILES; fd++)
		REQUIRE(open(".", O_TMPFILE | O_RDWR, 0600) == fd);
	serve(NULL);
	pthread_t thread;
	pthread_create(&thread, NULL, serve, NULL);
	pthread_join(thread, NULL);
	for (int fd = 0; fd < FILES; fd++) {
		struct stat status;
		REQUIRE(!fstat(fd, &status) && S_ISREG(status.st_mode) && !status.st_size);
	}
	REQUIRE(open("untouched", O_CREAT | O_WRONLY, 0600) == FILES);
	return 0;
}
