// Again and again, a child sets a seccomp filter in all its threads while they start threads, load
// a library and run a program. argv[1] is how often. The filter kills for calls that only tokay
// makes.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

#define KILL(name)                                             \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static _Atomic bool is_confined;
static _Atomic int rounds;

static void *do_nothing(void *unused)
{
	return NULL;
}

static void *start_threads(void *unused)
{
	for (pthread_t thread; !is_confined; rounds++)
		REQUIRE(!pthread_create(&thread, NULL, do_nothing, NULL) &&
			!pthread_join(thread, NULL));
	return NULL;
}

static void *load_library(void *path)
{
	for (; !is_confined; rounds++)
		REQUIRE(!dlclose(dlopen(path, RTLD_NOW)));
	return NULL;
}

static void *run_programs(void *unused)
{
	for (pid_t child; !is_confined; rounds++) {
		int status;
		REQUIRE(!posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL},
				     NULL));
		REQUIRE(waitpid(child, &status, 0) == child && !status);
	}
	return NULL;
}

static int confine(int after_rounds, char *library)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		KILL(socket),
		KILL(connect),
		KILL(sendmsg),
		KILL(timer_create),
		KILL(timer_settime),
		KILL(timer_delete),
		KILL(getrusage),
		KILL(clock_gettime),
		KILL(sigaltstack),
		KILL(gettid),
		KILL(prctl),
		KILL(mremap),
		KILL(readlinkat),
		KILL(getpid),
		KILL(sched_yield),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	int first_free = dup(0);
	close(first_free);
	void *(*routines[])(void *) = {start_threads, start_threads, load_library, run_programs};
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, routines[i], library));
	while (rounds < after_rounds)
		usleep(50);
	REQUIRE(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
			 &(struct sock_fprog){sizeof rules / sizeof *rules, rules}));
	is_confined = true;
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return dup(0) != first_free;
}

int main(int argc, char **argv)
{
	for (int i = (int)strtol(argv[1], NULL, 10); i--;) {
		int status;
		if (!fork())
			_exit(confine(i % 40, argv[2]));
		if (wait(&status) < 0 || status)
			dprintf(1, "status %#x\n", status);
	}
	return 0;
}
