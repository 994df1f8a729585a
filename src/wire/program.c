// Reads a program's ELF headers, to decide whether it can take the agent.
#include "wire/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "wire/shared.h"
#include "wire/system_call.h"

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

enum {
	MAX_SCRIPT_DEPTH = 5,
	MAX_SEGMENTS = 32,
	LINE_BYTES = 256,
	// Sanitizer runtimes and loaders name themselves early in their dynamic strings.
	MAX_SEARCH_BYTES = 1 << 20,
};

struct elf {
	int fd;
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	size_t segment_count;
};

bool tk_elf_is_native(const Elf64_Ehdr *header)
{
	return header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == OWN_MACHINE;
}

char *tk_put_decimal(char *at, unsigned number)
{
	unsigned scale = 1;
	while (number / scale >= 10)
		scale *= 10;
	for (; scale; scale /= 10)
		*at++ = (char)('0' + number / scale % 10);
	*at = 0;
	return at;
}

// glibc has stat() as a function only from 2.33.
static bool exists(const char *path, struct stat *status)
{
	return !tk_system_call(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

// The kernel checks as the real user, and exec goes by the effective one.
static bool may_access(const char *path, int mode)
{
	return !tk_system_call(SYS_faccessat, AT_FDCWD, path, mode);
}

static bool is_runnable(const char *path, struct stat *status)
{
	if (!exists(path, status) ||
	    (!may_access(path, X_OK) &&
	     (uid_t)tk_system_call(SYS_getuid) == (uid_t)tk_system_call(SYS_geteuid)))
		return false;
	errno = S_ISDIR(status->st_mode) ? EISDIR : EACCES;
	return S_ISREG(status->st_mode);
}

bool tk_program_find(const char *name, char out[PATH_MAX])
{
	struct stat status;
	size_t name_size = strlen(name) + 1;
	if (name_size > PATH_MAX) {
		errno = ENAMETOOLONG;
		return false;
	}
	if (strchr(name, '/'))
		return is_runnable(memcpy(out, name, name_size), &status);

	int failure = ENOENT;
	const char *folder = getenv("PATH");
	for (folder = folder ? folder : "/bin:/usr/bin"; *name; folder++) {
		size_t length = strcspn(folder, ":");
		if (length + 1 + name_size <= PATH_MAX) {
			char *end = mempcpy(out, folder, length);
			memcpy(length ? stpcpy(end, "/") : end, name, name_size);
			if (is_runnable(out, &status))
				return true;
			if (errno == EACCES && exists(out, &status))
				failure = EACCES;
		}
		folder += length;
		if (!*folder)
			break;
	}
	errno = failure;
	return false;
}

static int open_file(const char *path)
{
	return (int)tk_system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static size_t read_at(int fd, void *out, size_t size, uint64_t offset)
{
	long got = tk_system_call(SYS_pread64, fd, out, size, offset);
	return got < 0 ? 0 : (size_t)got;
}

static bool read_elf(int fd, struct elf *elf)
{
	const Elf64_Ehdr *header = &elf->header;
	elf->fd = fd;
	if (read_at(fd, &elf->header, sizeof *header, 0) != sizeof *header ||
	    !tk_elf_is_native(header))
		return false;
	size_t size = TK_MIN(header->e_phnum, (Elf64_Half)MAX_SEGMENTS) * sizeof(Elf64_Phdr);
	elf->segment_count = read_at(fd, elf->segments, size, header->e_phoff) / sizeof(Elf64_Phdr);
	return true;
}

static const Elf64_Phdr *find_segment(const struct elf *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->segment_count; i++)
		if (elf->segments[i].p_type == type)
			return &elf->segments[i];
	return NULL;
}

static uint64_t file_offset(const struct elf *elf, uint64_t address)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment->p_offset + (address - segment->p_vaddr);
	}
	return UINT64_MAX;
}

// The first of the NULL-ended `words` that the dynamic string table holds, or -1.
static int find_dynamic_string(const struct elf *elf, const char *const *words)
{
	const Elf64_Phdr *dynamic = find_segment(elf, PT_DYNAMIC);
	union {
		Elf64_Dyn entries[256];
		char text[4096];
	} block;
	size_t got = dynamic ? read_at(elf->fd, &block, sizeof block, dynamic->p_offset) : 0;
	uint64_t offset = UINT64_MAX, size = 0;
	for (size_t i = 0; i < got / sizeof(Elf64_Dyn) && block.entries[i].d_tag; i++) {
		if (block.entries[i].d_tag == DT_STRTAB)
			offset = file_offset(elf, block.entries[i].d_un.d_ptr);
		if (block.entries[i].d_tag == DT_STRSZ)
			size = TK_MIN(block.entries[i].d_un.d_val, (uint64_t)MAX_SEARCH_BYTES);
	}
	// Blocks overlap, so that no word falls between two.
	for (uint64_t at = 0; offset != UINT64_MAX && at < size; at += sizeof block - 32) {
		got = read_at(elf->fd, &block, TK_MIN(sizeof block, size - at), offset + at);
		for (int i = 0; words[i]; i++)
			if (memmem(block.text, got, words[i], strlen(words[i]) + 1))
				return i;
	}
	return -1;
}

// glibc's loader has had this function since 2.27. Its list of versions can say more than its libc
// has.
static bool is_recent_loader(const struct elf *elf)
{
	return find_dynamic_string(elf, (const char *[]){"_dl_exception_create", NULL}) >= 0;
}

static enum tk_obstacle loader_obstacle(const char *path, struct elf *scratch)
{
	int fd = open_file(path);
	if (fd < 0)
		return TK_OBSTACLE_NOT_RUNNABLE;
	bool recent = read_elf(fd, scratch) && is_recent_loader(scratch);
	tk_system_call(SYS_close, fd);
	return recent ? TK_OBSTACLE_NONE : TK_OBSTACLE_OTHER_LIBC;
}

static bool has_go_note(const struct elf *elf)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];
		char notes[LINE_BYTES];
		if (segment->p_type != PT_NOTE)
			continue;
		size_t size = read_at(elf->fd, notes, TK_MIN(sizeof notes, segment->p_filesz),
				      segment->p_offset);
		if (memmem(notes, size, "\4\0\0\0Go\0\0", 8))
			return true;
	}
	return false;
}

static enum tk_obstacle elf_obstacle(int fd)
{
	struct elf elf;
	if (!read_elf(fd, &elf))
		return TK_OBSTACLE_OTHER_CPU;
	if (getpagesize() != TK_PAGE_BYTES)
		return TK_OBSTACLE_LARGE_PAGES;
	if (has_go_note(&elf))
		return TK_OBSTACLE_GO;
	const Elf64_Phdr *interpreter = find_segment(&elf, PT_INTERP);
	if (!interpreter)
		return is_recent_loader(&elf) ? TK_OBSTACLE_NONE : TK_OBSTACLE_STATIC;

	static const char *const runtimes[] = {"_cgo_topofstack",
					       "__asan_init",
					       "__tsan_init",
					       "__msan_init",
					       "__lsan_init",
					       "__sanitizer_symbolize_code",
					       NULL};
	int runtime = find_dynamic_string(&elf, runtimes);
	if (runtime >= 0)
		return runtime ? TK_OBSTACLE_SANITIZER : TK_OBSTACLE_GO;

	char loader[2 * LINE_BYTES];
	loader[read_at(fd, loader, sizeof loader - 1, interpreter->p_offset)] = 0;
	return loader_obstacle(loader, &elf);
}

// The loader then ignores LD_PRELOAD.
static bool gains_privilege(int fd, const struct stat *status)
{
	uid_t user =
		status->st_mode & S_ISUID ? status->st_uid : (uid_t)tk_system_call(SYS_geteuid);
	gid_t group =
		status->st_mode & S_ISGID ? status->st_gid : (gid_t)tk_system_call(SYS_getegid);
	return user != (uid_t)tk_system_call(SYS_getuid) ||
	       group != (gid_t)tk_system_call(SYS_getgid) ||
	       (user && tk_system_call(SYS_fgetxattr, fd, "security.capability", NULL, 0) > 0);
}

// access answers for the real user without capabilities, as the new image will be. It does not ask
// Landlock or a security module, and does not see that a mount is noexec.
static bool may_load(const char *library)
{
	int fd = may_access(library, R_OK) ? open_file(library) : -1;
	if (fd < 0)
		return false;
	struct statfs mount = {0};
	tk_system_call(SYS_fstatfs, fd, &mount);
	tk_system_call(SYS_close, fd);
	return !(mount.f_flags & ST_NOEXEC);
}

enum tk_obstacle tk_program_obstacle(const char *path, const char *agent_path)
{
	char line[LINE_BYTES];
	for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
		struct stat status;
		if (!is_runnable(path, &status))
			return TK_OBSTACLE_NOT_RUNNABLE;
		int fd = open_file(path);
		if (fd < 0)
			return TK_OBSTACLE_UNREADABLE;
		line[read_at(fd, line, sizeof line - 1, 0)] = 0;

		bool script = !strncmp(line, "#!", 2);
		enum tk_obstacle obstacle = TK_OBSTACLE_NONE;
		if (!strncmp(line, ELFMAG, SELFMAG))
			obstacle = gains_privilege(fd, &status) ? TK_OBSTACLE_PRIVILEGED
								: elf_obstacle(fd);
		tk_system_call(SYS_close, fd);
		if (obstacle)
			return obstacle;
		if (!script)
			return may_load(agent_path) ? TK_OBSTACLE_NONE : TK_OBSTACLE_AGENT_HIDDEN;

		char *interpreter = line + 2 + strspn(line + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = 0;
		path = interpreter;
	}
	return TK_OBSTACLE_NOT_RUNNABLE;
}

// When the loader is run as a command, its options come first, and then the program.
static enum tk_obstacle obstacle_through_loader(char *const *argv, const char *agent_path)
{
	static const char with_value[] =
		" --library-path --inhibit-rpath --audit --preload --argv0 "
		"--glibc-hwcaps-prepend --glibc-hwcaps-mask ";
	size_t at = 1;
	for (; argv && argv[at - 1] && argv[at] && !strncmp(argv[at], "--", 2); at++) {
		if (!strncmp(argv[at], "--list", strlen("--list")) || !strcmp(argv[at], "--verify"))
			return TK_OBSTACLE_LOADER_REPORTS;
		at += strstr(with_value, argv[at]) && argv[at + 1];
	}
	if (!argv || !argv[at - 1] || !argv[at])
		return TK_OBSTACLE_LOADER_REPORTS;
	enum tk_obstacle obstacle = tk_program_obstacle(argv[at], agent_path);
	// The program's own loader, mode and owner play no part.
	return obstacle == TK_OBSTACLE_STATIC || obstacle == TK_OBSTACLE_GO ||
			       obstacle == TK_OBSTACLE_SANITIZER
		       ? obstacle
		       : TK_OBSTACLE_NONE;
}

static bool is_loader(const char *path)
{
	struct elf elf;
	int fd = open_file(path);
	bool has_no_interpreter = fd >= 0 && read_elf(fd, &elf) && !find_segment(&elf, PT_INTERP);
	tk_system_call(SYS_close, fd);
	return has_no_interpreter;
}

static bool sets(const char *variable, const char *prefix)
{
	return !strncmp(variable, prefix, strlen(prefix));
}

static enum tk_obstacle environment_obstacle(char *const *envp)
{
	for (; envp && *envp; envp++) {
		if (sets(*envp, "LD_TRACE_LOADED_OBJECTS=") || sets(*envp, "LD_DEBUG="))
			return TK_OBSTACLE_LOADER_REPORTS;
		if (sets(*envp, "LD_PRELOAD=") &&
		    (strstr(*envp, "san.so") || strstr(*envp, "libclang_rt.")))
			return TK_OBSTACLE_SANITIZER;
	}
	return TK_OBSTACLE_NONE;
}

static bool has_room(int resource)
{
	struct rlimit limit = {0};
	return tk_system_call(SYS_prlimit64, 0, resource, NULL, &limit) ||
	       limit.rlim_cur / TK_AGENT_SHARE_OF_LIMIT >= 2 * (rlim_t)TK_AGENT_BASE_BYTES;
}

enum tk_obstacle tk_launch_obstacle(const char *path, char *const *argv, char *const *envp,
				    const char *agent_path)
{
	enum tk_obstacle obstacle = tk_program_obstacle(path, agent_path);
	obstacle = obstacle ? obstacle : environment_obstacle(envp);
	if (!obstacle && (!has_room(RLIMIT_AS) || !has_room(RLIMIT_DATA)))
		return TK_OBSTACLE_NO_RESOURCES;
	return !obstacle && is_loader(path) ? obstacle_through_loader(argv, agent_path) : obstacle;
}
