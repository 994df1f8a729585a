// Has a running JVM load the agent, through HotSpot's attach mechanism.
//
// A JVM takes commands on the socket /tmp/.java_pidN. It opens that when it gets SIGQUIT and finds
// the file /tmp/.attach_pidN. At any other SIGQUIT it prints its threads, or dies, so the signal is
// sent only when it is sure to be taken the right way.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/text.h"
#include "process/address_space.h"
#include "process/proc_files.h"
#include "process/tasks.h"
#include "record/runtimes/loader.h"
#include "record/sources/agent/agent_path.h"
#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/vm.h"

enum {
	PATIENCE_S = 10,
	RETRIES_PER_S = 200,
};

struct target {
	pid_t pid;
	pid_t own_pid;
	uid_t user;
	int tmp; // Its /tmp.
	const struct tk_settings *settings;
};

static const struct tk_mapping *find_agent(const tk_mapping_list *mappings)
{
	for (size_t i = 0; i < mappings->count; i++) {
		const char *path = mappings->items[i].path;
		if (path && strstr(tk_base_name(path), "libtokay-agent"))
			return &mappings->items[i];
	}
	return NULL;
}

static bool has_thread(pid_t pid, const char *name)
{
	tk_id_list tids = {0};
	tk_list_threads(pid, &tids);
	char comm[32];
	bool found = false;
	for (size_t i = 0; !found && i < tids.count; i++)
		found = tk_read_task_file(pid, tids.items[i], "comm", comm, sizeof comm) &&
			!strcmp(comm, name);
	free(tids.items);
	return found;
}

static bool mentions(pid_t pid, const char *file, const char *text)
{
	char path[48];
	snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
	FILE *in = fopen(path, "re");
	TK_AUTO(free) char *word = NULL;
	bool found = false;
	for (size_t size = 0; in && !found && getdelim(&word, &size, 0, in) > 0;)
		found = strstr(word, text);
	if (in)
		fclose(in);
	return found;
}

// Its flags are read from its memory where that is allowed, since they may have come from a file.
static struct tokay_error *check_jvm(pid_t pid, const struct tk_mapping *libjvm)
{
	TK_AUTO(binaries) struct tk_binaries *binaries = tk_binaries_create();
	TK_AUTO(address_space)
	struct tk_address_space *space = tk_address_space_create(binaries, pid);
	tk_address_space_add(space, libjvm);
	tk_address_space_begin_replay(space, pid);
	struct tk_hotspot *vm =
		(struct tk_hotspot *)tk_address_space_runtime(space, &tk_runtime_hotspot);
	bool is_default;
	uint64_t flag = vm ? tk_vm_flag(vm, "DisableAttachMechanism", &is_default) : 0;
	bool disabled = flag ? tk_vm_byte(vm, flag)
			     : mentions(pid, "cmdline", "+DisableAttachMechanism") ||
					mentions(pid, "environ", "+DisableAttachMechanism");
	return disabled ? tk_error("it was started with -XX:+DisableAttachMechanism") : NULL;
}

static bool shares_namespace(pid_t pid, const char *kind)
{
	TK_AUTO(free) char *own_path = tk_format("/proc/self/ns/%s", kind);
	TK_AUTO(free) char *path = tk_format("/proc/%d/ns/%s", pid, kind);
	struct stat own, its;
	return stat(own_path, &own) || stat(path, &its) || own.st_ino == its.st_ino;
}

// The socket, or -1.
static int connect_to(const struct target *target)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.java_pid%d",
		 target->tmp, target->own_pid);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct timeval patience = {PATIENCE_S};
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
	struct ucred peer;
	if (connect(fd, (struct sockaddr *)&address, sizeof address) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) ||
	    peer.pid != target->pid) {
		tk_auto_close(&fd);
		return -1;
	}
	return fd;
}

static struct tokay_error *open_socket(const struct target *target, int *out)
{
	if ((*out = connect_to(target)) >= 0)
		return NULL;
	if (!has_thread(target->pid, "Signal Dispatch\n"))
		return tk_error("it does not listen for commands");
	TK_AUTO(free) char *name = tk_format(".attach_pid%d", target->own_pid);
	TK_AUTO(close)
	int sign = openat(target->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (sign < 0)
		return tk_error("cannot create %s in its /tmp: %s", name, strerror(errno));
	bool sent = !fchown(sign, target->user, (gid_t)-1) && !kill(target->pid, SIGQUIT);
	for (int i = 0; sent && *out < 0 && i < PATIENCE_S * RETRIES_PER_S; i++) {
		usleep(1000000 / RETRIES_PER_S);
		*out = connect_to(target);
	}
	unlinkat(target->tmp, name, 0);
	return *out < 0 ? tk_error("it did not answer within %d s", PATIENCE_S) : NULL;
}

// `refused` is set if the JVM could not open the file at all.
static struct tokay_error *load(const struct target *target, const char *path, bool *refused)
{
	TK_AUTO(close) int fd = -1;
	TK_TRY(open_socket(target, &fd));
	char settings[TK_SETTINGS_TEXT_BYTES];
	tk_settings_encode(target->settings, settings);
	const char *const words[] = {"1", "load", path, "true", settings};
	for (size_t i = 0; i < TK_COUNT(words); i++)
		send(fd, words[i], strlen(words[i]) + 1, MSG_NOSIGNAL);

	char answer[1024] = "";
	size_t size = 0;
	for (ssize_t got; (got = recv(fd, answer + size, sizeof answer - 1 - size, 0)) > 0;)
		size += (size_t)got;
	while (size && answer[size - 1] == '\n')
		answer[--size] = 0;
	// The last line is the agent's result, with or without words before it, or else a
	// complaint.
	const char *last_line = strrchr(answer, '\n'), *lead = strstr(answer, "return code: ");
	const char *code = lead ? lead + strlen("return code: ") : last_line ? last_line + 1 : "";
	bool ran = !strncmp(answer, "0\n", 2) && *code >= '0' && *code <= '9';
	*refused = size && !ran;
	if (!ran)
		return tk_error("%s", last_line ? last_line + 1 : "it gave no answer");
	switch (strtol(code, NULL, 10)) {
	case TK_ATTACH_STARTED:
		return NULL;
	case TK_ATTACH_BUSY:
		return tk_error("another tokay is recording it");
	default:
		return tk_error("the agent cannot reach tokay from there");
	}
}

// For a JVM whose user or root folder cannot read the agent. The loader knows a library by its
// name, so a later copy leads to the same agent.
static struct tokay_error *load_copy(const struct target *target, const char *agent,
				     const char *name)
{
	TK_AUTO(close) int from = open(agent, O_RDONLY | O_CLOEXEC);
	TK_AUTO(close)
	int to = openat(target->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (to < 0)
		return tk_error("cannot create %s in its /tmp: %s", name, strerror(errno));
	ssize_t copied;
	while ((copied = sendfile(to, from, NULL, INT32_MAX)) > 0)
		continue;
	TK_AUTO(free) char *path = tk_format("/tmp/%s", name);
	bool refused;
	struct tokay_error *error = copied || fchmod(to, 0644)
					    ? tk_error("cannot copy the agent: %s", strerror(errno))
					    : load(target, path, &refused);
	unlinkat(target->tmp, name, 0);
	return error;
}

// Two agents in one process would fight over its signals.
static struct tokay_error *load_agent(const struct target *target, const struct tk_mapping *loaded)
{
	TK_AUTO(free) char *agent = NULL;
	TK_TRY(tk_preloadable_agent(&agent));
	TK_AUTO(free) char *there = tk_format("/proc/%d/root%s", target->pid, agent);
	struct stat own, its;
	if (stat(agent, &own))
		return tk_error_os(errno, agent, "cannot read");
	TK_AUTO(free)
	char *copy_name = tk_format(".libtokay-agent-%d-%jx-%jx.so", target->own_pid,
				    (uintmax_t)own.st_size, (uintmax_t)own.st_mtime);
	if (loaded && !strcmp(tk_base_name(loaded->path), copy_name))
		return load_copy(target, agent, copy_name);
	if (loaded && loaded->inode != own.st_ino)
		return tk_error("it has the agent of another copy of tokay");

	bool refused = true;
	TK_AUTO(error) struct tokay_error *error = NULL;
	if (!stat(there, &its) && its.st_ino == own.st_ino && its.st_dev == own.st_dev)
		error = load(target, agent, &refused);
	else if (loaded)
		return tk_error("it has an agent that it can no longer reach");
	else
		return load_copy(target, agent, copy_name);
	return error && refused && !loaded ? load_copy(target, agent, copy_name) : TK_TAKE(error);
}

static struct tokay_error *attach(pid_t pid, const tk_mapping_list *mappings,
				  const struct tk_mapping *libjvm,
				  const struct tk_settings *settings)
{
	TK_TRY(check_jvm(pid, libjvm));
	if (!shares_namespace(pid, "net") && !shares_namespace(pid, "mnt"))
		return tk_error("it shares neither tokay's files nor its network");

	// In another root, a link could lead anywhere in this one.
	TK_AUTO(free) char *path = tk_format("/proc/%d/root/tmp", pid);
	TK_AUTO(free) char *process = tk_format("/proc/%d", pid);
	TK_AUTO(close) int tmp = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (tmp < 0 || stat(process, &status))
		return tk_error("cannot open its /tmp: %s", strerror(errno));
	pid_t own_pid = tk_innermost_tid(pid, pid);
	struct target target = {pid, own_pid ? own_pid : pid, status.st_uid, tmp, settings};
	return load_agent(&target, find_agent(mappings));
}

const struct tk_agent_loader tk_loader_hotspot = {
	.kind = &tk_runtime_hotspot,
	.gains = "its markers and long thread names",
	.load = attach,
};
