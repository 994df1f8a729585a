// Turns C++ and Rust symbols into the names that their authors wrote.
//
// libiberty recurses on a name's length, and a short name can refer back to itself so often that it
// takes years to print, or to print nothing. So it runs on a thread with a stack that fits the
// longest name, and is abandoned if it writes too much or takes too long. Its callback interface
// keeps its state on the stack, which makes that safe.
#include "formats/demangle.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>

#include "base/buffer.h"

enum {
	MAX_MANGLED_BYTES = 256 << 10,
	MAX_PLAIN_BYTES = 1 << 20,
	STACK_BYTES_PER_BYTE = 1024,
	BASE_STACK_BYTES = 8 << 20,
	TICK_NS = 100 * 1000 * 1000, // Of CPU time. A name may outlast one tick, but not two.
	MAX_TIMEOUTS = 10,           // A file with more was made to waste time.
};

struct job {
	char **names;
	size_t count;
	char *plain;
	size_t plain_size;
	sigjmp_buf abandon;
	volatile sig_atomic_t ticks; // Since the name was begun; -1 between names.
	volatile sig_atomic_t timeouts;
};

static _Thread_local struct job *running;

// macOS's `sample` and old versions of perf undo only the C++ layer of Rust's older scheme, and
// print "core::ptr::drop$LT$T$GT$::h0123456789abcdef". Gives the length of such a name without any
// " (.llvm.N)" after it, and 0 for any other.
static size_t half_demangled_length(const char *name)
{
	const size_t hash_length = strlen("::h0123456789abcdef");
	size_t length = strcspn(name, " ");
	if (length <= hash_length || (name[length] && strncmp(name + length, " (.llvm.", 8) != 0))
		return 0;
	const char *hash = name + length - hash_length;
	return !strncmp(hash, "::h", 3) && strspn(hash + 3, "0123456789abcdef") == 16 ? length : 0;
}

static char *mangle_again(const char *name, size_t length)
{
	TK_AUTO(buffer) struct tk_buffer symbol = {0};
	tk_buffer_text(&symbol, "_ZN");
	for (const char *at = name, *end = name + length, *next; at < end; at = next + 2) {
		next = memmem(at, (size_t)(end - at), "::", 2);
		next = next ? next : end;
		tk_buffer_printf(&symbol, "%d%.*s", (int)(next - at), (int)(next - at), at);
	}
	return tk_format("%sE", tk_buffer_string(&symbol));
}

// Mach-O adds an underscore, and Android's dynamic linker puts "__dl_" before its own symbols.
static const char *skip_prefix(const char *name)
{
	if (!strncmp(name, "__dl_", strlen("__dl_")))
		return name + strlen("__dl_");
	return name + (name[0] == '_' && name[1] == '_');
}

static bool is_mangled(const char *name)
{
	if (half_demangled_length(name))
		return strnlen(name, MAX_MANGLED_BYTES) < MAX_MANGLED_BYTES;
	name = skip_prefix(name);
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') &&
	       strnlen(name, MAX_MANGLED_BYTES) < MAX_MANGLED_BYTES;
}

static void on_tick(int number)
{
	struct job *job = running;
	if (!job || job->ticks < 0 || !job->ticks++)
		return;
	job->timeouts++;
	siglongjmp(job->abandon, 1);
}

static void append(const char *text, size_t size, void *context)
{
	struct job *job = context;
	if (size > MAX_PLAIN_BYTES - job->plain_size)
		siglongjmp(job->abandon, 1);
	memcpy(job->plain + job->plain_size, text, size);
	job->plain_size += size;
}

static bool run_demanglers(struct job *job, const char *symbol)
{
	if (sigsetjmp(job->abandon, 0))
		return false;
	// Rust's older scheme is valid C++, so it goes first. It keeps the limit on recursion,
	// since its references can form a loop; for C++ that limit would refuse any name over 1 KB.
	job->ticks = 0;
	job->plain_size = 0;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, job))
		return true;
	job->plain_size = 0;
	return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
					  append, job);
}

static void demangle_one(struct job *job, char **name)
{
	size_t half = half_demangled_length(*name);
	const char *start = skip_prefix(*name), *suffix = half ? "" : strchrnul(start, '@');
	TK_AUTO(free)
	char *symbol =
		half ? mangle_again(*name, half) : tk_strndup(start, (size_t)(suffix - start));
	bool done = run_demanglers(job, symbol);
	job->ticks = -1;
	if (!done || !job->plain_size)
		return;
	char *plain = tk_format("%.*s%s", (int)job->plain_size, job->plain, suffix);
	free(*name);
	*name = plain;
}

static bool start_ticks(timer_t *timer)
{
	sigset_t tick;
	sigemptyset(&tick);
	sigaddset(&tick, SIGVTALRM);
	pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer))
		return false;
	struct itimerspec period = {.it_interval.tv_nsec = TICK_NS, .it_value.tv_nsec = TICK_NS};
	timer_settime(*timer, 0, &period, NULL);
	return true;
}

static void *work(void *argument)
{
	struct job *job = running = argument;
	timer_t timer;
	bool ticking = start_ticks(&timer);
	for (size_t i = 0; i < job->count && job->timeouts < MAX_TIMEOUTS; i++)
		if (is_mangled(job->names[i]))
			demangle_one(job, &job->names[i]);
	if (ticking)
		timer_delete(timer);
	return NULL;
}

void tk_demangle_names(char **names, size_t count)
{
	size_t longest = 0;
	for (size_t i = 0; i < count; i++)
		if (is_mangled(names[i]))
			longest = TK_MAX(longest, strlen(names[i]));
	if (!longest)
		return;

	TK_AUTO(free) char *plain = tk_realloc(NULL, MAX_PLAIN_BYTES, 1);
	struct job job = {.names = names, .count = count, .plain = plain, .ticks = -1};
	struct sigaction usual,
		action = {.sa_handler = on_tick, .sa_flags = SA_NODEFER | SA_RESTART};
	sigaction(SIGVTALRM, &action, &usual);
	pthread_attr_t options;
	pthread_attr_init(&options);
	pthread_attr_setstacksize(&options, BASE_STACK_BYTES + longest * STACK_BYTES_PER_BYTE);
	pthread_t worker;
	if (!pthread_create(&worker, &options, work, &job))
		pthread_join(worker, NULL);
	pthread_attr_destroy(&options);
	sigaction(SIGVTALRM, &usual, NULL);
}

// `names` has the new name of each function that was mangled, in order.
static void rename_funcs(struct tk_profile *profile, char *const *names)
{
	struct tk_func_table old = profile->funcs;
	profile->funcs = (struct tk_func_table){0};
	TK_AUTO(free) tk_func_id *moved = TK_NEW(tk_func_id, old.rows.count);
	for (size_t row = 0; row < old.rows.count; row++) {
		struct tk_func func = old.rows.items[row];
		if (is_mangled(tk_string(profile, func.name)))
			func.name = tk_intern(profile, *names++);
		moved[row] = func.name.i == old.rows.items[row].name.i
				     ? tk_funcs_add(&profile->funcs, func)
				     : tk_funcs_intern(&profile->funcs, func);
	}
	for (size_t row = 0; row < profile->frames.rows.count; row++) {
		tk_func_id *func = &profile->frames.rows.items[row].func;
		if (func->i != TK_NONE)
			*func = moved[func->i];
	}
	tk_index_release(&profile->frames.index);
	tk_index_release(&old.index);
	free(old.rows.items);
}

// A lock inside a larger variable is named as in "_ZN2db5cacheE+0x28".
static void demangle_wait_objects(struct tk_profile *profile)
{
	size_t count = profile->wait_objects.count;
	TK_AUTO(free) char **names = TK_NEW(char *, count);
	for (size_t i = 0; i < count; i++) {
		const char *name = tk_string(profile, profile->wait_objects.items[i].name);
		names[i] = tk_strndup(name, is_mangled(name) ? strcspn(name, "+") : 0);
	}
	tk_demangle_names(names, count);
	for (size_t i = 0; i < count; i++) {
		tk_string_id *name = &profile->wait_objects.items[i].name;
		TK_AUTO(free) char *plain = names[i];
		if (!*plain)
			continue;
		const char *old = tk_string(profile, *name);
		TK_AUTO(free) char *whole = tk_format("%s%s", plain, old + strcspn(old, "+"));
		*name = tk_intern(profile, whole);
	}
}

void tk_profile_demangle(struct tk_profile *profile)
{
	demangle_wait_objects(profile);
	TK_ARRAY(char *) names = {0};
	for (size_t row = 0; row < profile->funcs.rows.count; row++) {
		const char *name = tk_string(profile, profile->funcs.rows.items[row].name);
		if (is_mangled(name))
			TK_PUSH(names, tk_strdup(name));
	}
	if (!names.count)
		return;
	tk_demangle_names(names.items, names.count);
	rename_funcs(profile, names.items);
	for (size_t i = 0; i < names.count; i++)
		free(names.items[i]);
	free(names.items);
}
