// A busy process with argv[1] MB of memory makes children in every way there is.
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

static _Atomic int finished;

static void *keep_busy(void *unused)
{
	while (!finished)
		spin_briefly();
	return NULL;
}

FRAME static int in_forked_child(void)
{
	spin(25);
	return 7;
}

FRAME static int in_raw_child(void)
{
	spin(5);
	return 7;
}

static void expect(pid_t child)
{
	int status;
	REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 7 << 8);
}

static void make_children(void)
{
	char *argv[] = {"/bin/sh", "-c", "exit 7", NULL};
	pid_t child = fork();
	if (!child)
		_exit(in_forked_child());
	expect(child);
	if (!(child = vfork())) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		execv(argv[0], argv);
		_exit(1);
	}
	expect(child);
	if (!(child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)))
		_exit(in_raw_child());
	expect(child);
	REQUIRE(!posix_spawn(&child, argv[0], NULL, NULL, argv, environ));
	expect(child);
	REQUIRE(system(argv[2]) == 7 << 8);             // NOLINT(cert-env33-c)
	REQUIRE(pclose(popen(argv[2], "r")) == 7 << 8); // NOLINT(cert-env33-c)
}

int main(int argc, char **argv)
{
	size_t bytes = (size_t)strtol(argv[1], NULL, 10) << 20;
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	for (size_t at = 0; at < bytes; at += 4096)
		memory[at] = 1;
	pthread_t thread;
	pthread_create(&thread, NULL, keep_busy, NULL);
	for (int round = 0; round < 4; round++)
		make_children();
	finished = 1;
	pthread_join(thread, NULL);
	return 0;
}
