// Usage: show_waits PROGRAM [ARGUMENT...]
//
// Starts a program. For each line of its own input, it prints a line of JSON with every thread's
// stack as the recorder takes it. After the line "compare" it also stops each thread, and has
// libunwind walk it with all its registers. The program writes to standard error.
#include <dirent.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "process/proc_files.h"
#include "process/stack.h"
#include "wire/managed.h"

static struct tk_binaries *binaries;
static struct tk_address_space *space;

static void print_code(uint64_t code, bool first)
{
	uint64_t address;
	const struct tk_binary_info *binary = tk_binaries_locate(binaries, code, &address);
	TK_AUTO(binary_file)
	struct tk_binary_file *file = binary ? tk_binaries_file(binaries, binary) : NULL;
	printf("%s{\"path\": \"%s\", \"build_id\": \"%s\", \"has_file\": %d, \"address\": %lu, "
	       "\"managed\": %d}",
	       first ? "" : ", ", binary ? binary->path : "", binary ? binary->build_id : "",
	       tk_binary_file_is_intact(file), address, tk_frame_key_is_managed(code));
}

// Stopping it gives it one more turn on a CPU, and leaves it in its system call.
static bool has_moved(pid_t tid, const struct tk_remote_stack *stack)
{
	char call[256];
	struct tk_schedstat now;
	tk_remote_schedstat(&(struct tk_remote_thread){tid, -1, -1}, &now);
	return !tk_read_task_file(tid, tid, "syscall", call, sizeof call) ||
	       strtol(call, NULL, 10) != stack->syscall || now.turns > stack->schedstat.turns + 1;
}

// Returns whether the thread is still where `stack` was taken.
static bool print_libunwind_stack(pid_t tid, const struct tk_remote_stack *stack)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL))
		return false;
	waitpid(tid, NULL, __WALL);
	bool stayed = !has_moved(tid, stack);
	unw_addr_space_t oracle = unw_create_addr_space(&_UPT_accessors, 0);
	unw_set_caching_policy(oracle, UNW_CACHE_GLOBAL);
	void *context = _UPT_create(tid);
	unw_cursor_t cursor;
	unw_init_remote(&cursor, oracle, context);
	for (int depth = 0; depth == 0 || (depth < 20000 && unw_step(&cursor) > 0); depth++) {
		unw_word_t pc;
		unw_get_reg(&cursor, UNW_REG_IP, &pc);
		const struct tk_unwind_module *module = tk_address_space_find(space, pc - 1);
		print_code(pc + (module ? module->key_offset : 0), depth == 0);
	}
	_UPT_destroy(context);
	unw_destroy_addr_space(oracle);
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
	return stayed;
}

static void print_thread(struct tk_remote_stack *stack, pid_t tid, bool compare)
{
	static const char *const states[] = {"waiting", "running", "woke", "hidden", "gone"};
	enum tk_remote_state state =
		tk_remote_stack_read(stack, space, &(struct tk_remote_thread){tid, -1, -1}, NULL);
	printf("{\"tid\": %d, \"state\": \"%s\", \"whole\": %d, \"syscall\": %ld, \"argument\": "
	       "%lu",
	       tid, states[state], stack->whole, stack->syscall, stack->arguments[0]);
	printf(", \"frames\": [");
	for (size_t i = 0; i < stack->frames.count; i++)
		print_code(stack->frames.items[i].frame_key, i == 0);
	printf("], \"libunwind\": [");
	bool stayed = compare && state == TK_REMOTE_WAITING && print_libunwind_stack(tid, stack);
	printf("], \"stayed\": %d}", stayed);
}

static void print_threads(struct tk_remote_stack *stack, pid_t pid, bool compare)
{
	TK_AUTO(free) char *path = tk_format("/proc/%d/task", pid);
	DIR *folder = opendir(path);
	const char *separator = "";
	printf("[");
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (entry->d_name[0] == '.')
			continue;
		printf("%s", separator);
		print_thread(stack, (pid_t)strtol(entry->d_name, NULL, 10), compare);
		separator = ", ";
	}
	printf("]\n");
	fflush(stdout);
	if (folder)
		closedir(folder);
}

int main(int argc, char **argv)
{
	pid_t pid = fork();
	if (!pid) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		if (freopen("/dev/null", "r", stdin))
			execvp(argv[1], argv + 1);
		_exit(127);
	}
	binaries = tk_binaries_create();
	space = tk_address_space_create(binaries, pid);
	TK_AUTO(remote_stack) struct tk_remote_stack stack = {0};
	for (char line[64]; fgets(line, sizeof line, stdin);)
		print_threads(&stack, pid, !strcmp(line, "compare\n"));

	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	tk_address_space_destroy(space);
	tk_binaries_destroy(binaries);
	return 0;
}
