// family [sandbox] MODE [COUNT MS]: starts children in ways that are hard to follow.
//
//	clone      one child, by the bare system call
//	fork       COUNT children, one after the other, which work for MS each
//	unwaited   the same, with SIGCHLD ignored, so that the kernel counts them for nobody
//	nocldwait  the same, with SA_NOCLDWAIT
//	exec       one child, which runs this program again
//	daemon     one grandchild, whose parent exits at once, and which works and then reads a line
//	churn      the same, after 3,000 short threads
//	joined     one child, which joins its arguments into one as Chromium does
//	nested     a child and a grandchild in a new pid namespace
//
// In the sandbox, which has its own network and temporary folders, no agent can reach the recorder.
// Each child prints the CPU time of its process as "PID MS".
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

enum {
	UNSUPPORTED = 77,
};

static double work_ms = 200;

FRAME static void child_work(void)
{
	spin(work_ms);
	dprintf(STDOUT_FILENO, "%d %f\n", getpid(), clock_ms(CLOCK_PROCESS_CPUTIME_ID));
}

static void write_file(const char *path, const char *format, int number)
{
	FILE *file = fopen(path, "w");
	REQUIRE(file && fprintf(file, format, number) > 0 && !fclose(file));
}

static void enter_namespaces(int kinds)
{
	int user = (int)getuid(), group = (int)getgid();
	if (unshare(CLONE_NEWUSER | kinds))
		exit(UNSUPPORTED);
	write_file("/proc/self/setgroups", "deny", 0);
	write_file("/proc/self/uid_map", "0 %d 1", user);
	write_file("/proc/self/gid_map", "0 %d 1", group);
}

static void enter_sandbox(void)
{
	enter_namespaces(CLONE_NEWNS | CLONE_NEWNET);
	if (mount("none", "/tmp", "tmpfs", 0, NULL) ||
	    mount("none", "/dev/shm", "tmpfs", 0, NULL) ||
	    mount("none", "/var/tmp", "tmpfs", 0, NULL))
		exit(UNSUPPORTED);
}

static void wait_for_children(void)
{
	while (wait(NULL) > 0)
		continue;
}

static void work_in_child(pid_t child)
{
	if (!child) {
		child_work();
		_exit(0);
	}
	wait_for_children();
}

static void *do_nothing(void *unused)
{
	return NULL;
}

// The program ends once the daemon has done its work.
static void start_daemon(void)
{
	int done[2];
	char byte;
	REQUIRE(!pipe(done));
	if (!fork()) {
		if (setsid() < 0 || fork())
			_exit(0);
		child_work();
		close(done[1]);
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		_exit(read(STDIN_FILENO, &byte, 1) < 0);
	}
	close(done[1]);
	wait_for_children();
	REQUIRE(!read(done[0], &byte, 1));
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "sandbox")) {
		enter_sandbox();
		argc--, argv++;
	}
	const char *mode = argv[1];
	int count = argc > 2 ? atoi(argv[2]) : 1;
	work_ms = argc > 3 ? atof(argv[3]) : work_ms;
	if (!strcmp(mode, "unwaited"))
		signal(SIGCHLD, SIG_IGN);
	if (!strcmp(mode, "nocldwait"))
		sigaction(SIGCHLD, &(struct sigaction){.sa_flags = SA_NOCLDWAIT}, NULL);
	for (int i = 0; !strcmp(mode, "churn") && i < 3000; i++) {
		pthread_t thread;
		REQUIRE(!pthread_create(&thread, NULL, do_nothing, NULL) &&
			!pthread_join(thread, NULL));
	}
	// The recorder needs a moment to see what the threads have cost.
	if (!strcmp(mode, "churn"))
		spin(100);

	if (!strcmp(mode, "work")) {
		child_work();
	} else if (!strcmp(mode, "clone")) {
		work_in_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
	} else if (!strcmp(mode, "exec")) {
		if (!fork())
			_exit(execl("/proc/self/exe", "again", "work", NULL));
		wait_for_children();
	} else if (!strcmp(mode, "daemon") || !strcmp(mode, "churn")) {
		start_daemon();
	} else if (!strcmp(mode, "joined")) {
		pid_t child = fork();
		for (int i = 1; !child && i < argc; i++)
			argv[i][-1] = ' ';
		work_in_child(child);
	} else if (!strcmp(mode, "nested")) {
		enter_namespaces(CLONE_NEWPID);
		if (!fork()) {
			work_in_child(fork());
			_exit(0);
		}
		wait_for_children();
	} else {
		while (count--)
			work_in_child(fork());
	}
	return 0;
}
