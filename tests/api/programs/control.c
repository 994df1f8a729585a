// Records itself. The argument names the case.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tokay.h>
#include <unistd.h>

#include "support/work.h"

#define OK(call)                                        \
	do {                                            \
		const char *error = (call);             \
		if (error)                              \
			fprintf(stderr, "%s\n", error); \
		REQUIRE(!error);                        \
	} while (0)
#define OPTIONS(...)                                      \
	&(struct tokay_options)                           \
	{                                                 \
		sizeof(struct tokay_options), __VA_ARGS__ \
	}

#define WORK(name)                                \
	FRAME static void name(void)              \
	{                                         \
		printf(#name " %f\n", spin(250)); \
	}
WORK(before)
WORK(first)
WORK(second)
WORK(unwanted)
WORK(old_work)
WORK(young_work)

static sem_t go, done;

FRAME static void *young(void *unused)
{
	pthread_setname_np(pthread_self(), "young");
	young_work();
	return NULL;
}

// It blocks every signal and has a small signal stack, and must find both as it left them.
FRAME static void *old(void *unused)
{
	sigset_t all, mask, none;
	sigfillset(&all);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	stack_t own = {.ss_sp = malloc(SIGSTKSZ), .ss_size = SIGSTKSZ}, found;
	REQUIRE(!sigaltstack(&own, NULL));
	tokay_thread_register("an old thread with a long name");
	TOKAY_LABEL("Older than the recording");
	for (;;) {
		sem_post(&done);
		REQUIRE(!sem_wait(&go));
		old_work();
		tokay_mark("worked");
		REQUIRE(!ppoll(NULL, 0, &(struct timespec){0, 1000}, &none));
		pthread_sigmask(SIG_BLOCK, NULL, &mask);
		REQUIRE(sigismember(&mask, SIGTRAP));
		REQUIRE(!sigaltstack(NULL, &found) && found.ss_sp == own.ss_sp);
		pthread_t thread;
		REQUIRE(!pthread_create(&thread, NULL, young, NULL));
		pthread_join(thread, NULL);
	}
}

static int wake[2];

FRAME static void *sleeper(void *name)
{
	pthread_setname_np(pthread_self(), name);
	sem_post(&done);
	REQUIRE(poll(&(struct pollfd){wake[0], POLLIN}, 1, -1) == 1);
	return NULL;
}

static void *rest(void *unused)
{
	tokay_thread_register("resting");
	tokay_idle_begin();
	sem_post(&done);
	pause();
	return NULL;
}

static void adopt(void)
{
	pthread_t worker, asleep, resting;
	REQUIRE(!pipe(wake));
	REQUIRE(!pthread_create(&worker, NULL, old, NULL) && !sem_wait(&done));
	REQUIRE(!pthread_create(&asleep, NULL, sleeper, "sleeper") && !sem_wait(&done));
	REQUIRE(!pthread_create(&resting, NULL, rest, NULL) && !sem_wait(&done));
	before();
	for (int round = 0; round < 2; round++) {
		OK(tokay_start(OPTIONS(.output = round ? "second.tokay" : "profile.tokay")));
		sem_post(&go);
		REQUIRE(!sem_wait(&done));
		if (round) {
			REQUIRE(write(wake[1], "", 1) == 1 && !pthread_join(asleep, NULL));
			usleep(500000);
		}
		OK(tokay_stop());
	}
}

static int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void *start_and_stop(void *unused)
{
	OK(tokay_start(NULL));
	tokay_mark("once");
	spin(30);
	OK(tokay_stop());
	return NULL;
}

static void again(void)
{
	int fds = count_entries("/proc/self/fd");
	for (int i = 0; i < 4; i++) {
		pthread_t thread;
		start_and_stop(NULL);
		tokay_mark("between");
		REQUIRE(!pthread_create(&thread, NULL, start_and_stop, NULL));
		pthread_join(thread, NULL);
	}
	OK(tokay_save("profile.tokay"));
	REQUIRE(count_entries("/proc/self/fd") == fds);
}

static void pause_and_save(void)
{
	OK(tokay_start(NULL));
	REQUIRE(tokay_is_recording());
	first();
	OK(tokay_save("early.tokay"));
	OK(tokay_pause());
	unwanted();
	tokay_mark("unwanted");
	OK(tokay_resume());
	second();
	OK(tokay_stop());
	unwanted();
	OK(tokay_save("late.tokay"));
}

static void bracket(void)
{
	unwanted();
	OK(tokay_start(NULL));
	first();
	OK(tokay_stop());
	unwanted();
}

static void options(void)
{
	pthread_t resting;
	REQUIRE(!pthread_create(&resting, NULL, rest, NULL) && !sem_wait(&done));
	OK(tokay_start(OPTIONS(.output = "profile.tokay", .threads = "other", .rate_hz = 100,
			       .sampler = TOKAY_SAMPLER_TICK, .flags = TOKAY_START_PAUSED,
			       .jank_ns = 16000000, .keep_last_ns = 600000000000,
			       .max_bytes = 100000000)));
	unwanted();
	OK(tokay_resume());
	first();
}

static void say(const char *error)
{
	puts(error ? error : "ok");
}

static void misuse(void)
{
	say(tokay_stop());
	say(tokay_pause());
	say(tokay_resume());
	say(tokay_save("a.tokay"));
	say(tokay_start(&(struct tokay_options){0}));
	say(tokay_start(OPTIONS(.flags = 1 << 20)));
	say(tokay_start(OPTIONS(.rate_hz = 99999999)));
	say(tokay_start(OPTIONS(.output = "missing/a.tokay")));
	REQUIRE(!tokay_is_recording());
	say(tokay_start(&(struct tokay_options){sizeof(size_t), .rate_hz = 99999999}));
	say(tokay_start(NULL));
	say(tokay_save(NULL));
	say(tokay_save("missing/b.tokay"));
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}));
	while (dup(STDOUT_FILENO) >= 0)
		continue;
	say(tokay_save("c.tokay"));
	say(tokay_stop());
	closefrom(3);
	say(tokay_stop());
	say(tokay_stop());
}

static volatile sig_atomic_t children_ended;

static void on_child(int number)
{
	children_ended++;
}

static void no_child(void)
{
	signal(SIGCHLD, on_child);
	OK(tokay_start(NULL));
	REQUIRE(wait(NULL) < 0 && errno == ECHILD);
	REQUIRE(count_entries("/proc/self/task") == 3);
	OK(tokay_stop());
	REQUIRE(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD && !children_ended);
}

static void reaper(void)
{
	REQUIRE(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	no_child();
}

static void daemon_like(void)
{
	OK(tokay_start(OPTIONS(.output = "profile.tokay")));
	closefrom(3);
	REQUIRE(!chdir("/"));
	pid_t child = fork();
	if (!child) {
		second();
		REQUIRE(tokay_stop());
		exit(0);
	}
	int status;
	REQUIRE(wait(&status) == child && !status);
	first();
}

static void crash(void)
{
	OK(tokay_start(OPTIONS(.output = "profile.tokay")));
	TOKAY_SPAN("fatal request");
	first();
	raise(SIGKILL);
}

static void plugin(void)
{
	OK(tokay_start(OPTIONS(.output = "profile.tokay")));
	void *library = dlopen("./libplugin.so", RTLD_NOW);
	REQUIRE(library);
	((void (*)(void))dlsym(library, "run_in_thread"))();
	OK(tokay_stop());
}

static void *do_little(void *unused)
{
	tokay_thread_register("brief");
	TOKAY_LABEL("Brief");
	tokay_mark("brief");
	spin_briefly();
	return NULL;
}

static void *churn(void *unused)
{
	while (sem_trywait(&go)) {
		pthread_t thread;
		REQUIRE(!pthread_create(&thread, NULL, do_little, NULL));
		pthread_join(thread, NULL);
		REQUIRE(!usleep(200));
	}
	return NULL;
}

static void busy(void)
{
	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, churn, NULL));
	for (int i = 0; i < 5; i++) {
		OK(tokay_start(OPTIONS(.output = "profile.tokay")));
		usleep(30000);
		OK(tokay_stop());
	}
	for (int i = 0; i < 3; i++)
		sem_post(&go);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {{"adopt", adopt},     {"again", again},   {"pause", pause_and_save},
		     {"bracket", bracket}, {"misuse", misuse}, {"no_child", no_child},
		     {"reaper", reaper},   {"crash", crash},   {"daemon", daemon_like},
		     {"plugin", plugin},   {"busy", busy},     {"work", first},
		     {"options", options}};
	sem_init(&go, 0, 0);
	sem_init(&done, 0, 0);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run();
	return 0;
}
