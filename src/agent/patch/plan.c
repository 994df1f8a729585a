// Searches each segment of a binary's code, and reads and writes the lists that result.
#include "agent/patch/plan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "agent/patch/numbers.h"
#include "agent/system/confinement.h"
#include "agent/system/memory.h"
#include "base/hash.h"

enum {
	// Raise it with every change to what tk_sites_find() finds, or to struct tk_syscall_site.
	FORMAT_VERSION = 8,
	SMALL_TEXT_BYTES = 96 << 10,
	FIRST_CAPACITY = 256,
	MOST_SITES = 1 << 16,
};

struct file_header {
	uint64_t key;
	uint32_t count;
	uint32_t incomplete;
};

static bool reserve(struct tk_patch_plan *plan, uint32_t count)
{
	if (plan->sites && count <= plan->capacity)
		return true;
	uint32_t capacity = TK_MAX(2 * count, (uint32_t)FIRST_CAPACITY);
	struct tk_syscall_site *sites =
		count > MOST_SITES ? NULL : tk_memory_map(capacity * sizeof *sites);
	if (!sites)
		return false;
	if (plan->sites) {
		memcpy(sites, plan->sites, plan->count * sizeof *sites);
		tk_memory_unmap(plan->sites, plan->capacity * sizeof *sites);
	}
	plan->sites = sites;
	plan->capacity = capacity;
	return true;
}

void tk_patch_plan_release(struct tk_patch_plan *plan)
{
	if (plan->sites)
		tk_memory_unmap(plan->sites, plan->capacity * sizeof *plan->sites);
	*plan = (struct tk_patch_plan){0};
}

static void add_site(void *context, const struct tk_syscall_site *site)
{
	struct tk_patch_plan *plan = context;
	const struct tk_syscall_site *last =
		plan->sites && plan->count ? &plan->sites[plan->count - 1] : NULL;
	bool overlaps = last && site->address + site->size > last->address &&
			site->address < last->address + last->size;
	if (overlaps && last->optional && !site->optional) {
		plan->count--;
		add_site(context, site);
	} else if (overlaps) {
		plan->incomplete |= !site->optional;
	} else if (reserve(plan, plan->count + 1)) {
		plan->sites[plan->count++] = *site;
	} else {
		plan->failed = true;
	}
}

static bool is_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static bool is_glibc(const struct tk_elf_view *view)
{
	const char *name = tk_elf_view_soname(view);
	return !strcmp(name, "libc.so.6") || !strcmp(name, "libpthread.so.0") ||
	       !strcmp(name, "librt.so.1") || !strncmp(name, "ld-linux-", strlen("ld-linux-"));
}

void tk_patch_plan_make(const struct tk_elf_view *view, bool may_be_running,
			struct tk_patch_plan *plan)
{
	struct tk_unwind_module module = {0};
	struct tk_site_search search = {&module,  is_glibc(view), may_be_running,
					add_site, plan,           view};
	for (size_t i = 0; i < view->segment_count; i++)
		if (view->segments[i].p_type == PT_GNU_EH_FRAME)
			module.eh_frame_hdr = view->segments[i].p_vaddr;
	if (module.eh_frame_hdr)
		module.frames = tk_elf_view_around(view, module.eh_frame_hdr);

	for (size_t i = 0; i < view->segment_count; i++) {
		if (!is_code(&view->segments[i]) || !view->segments[i].p_filesz)
			continue;
		module.text = tk_elf_view_segment(view, &view->segments[i]);
		plan->incomplete |= !module.text.bytes || !tk_sites_find(&search);
	}
}

bool tk_patch_plan_is_worth_keeping(const struct tk_elf_view *view)
{
	for (size_t i = 0; i < view->segment_count; i++)
		if (is_code(&view->segments[i]) && view->segments[i].p_filesz > SMALL_TEXT_BYTES)
			return true;
	return false;
}

// Writing to a file always moves its change time, which no program can set.
uint64_t tk_file_identity(const struct stat *file)
{
	const int64_t facts[] = {FORMAT_VERSION,       (int64_t)file->st_dev, (int64_t)file->st_ino,
				 file->st_size,        file->st_ctim.tv_sec,  file->st_ctim.tv_nsec,
				 file->st_mtim.tv_sec, file->st_mtim.tv_nsec};
	// Another build of tokay may intercept other calls, and so need other sites.
	uint64_t key = 0;
#define ADD_NUMBER(number) key = tk_hash_add(key, number);
	TK_FOR_EACH_INTERCEPTED(ADD_NUMBER)
	TK_FOR_EACH_OBSERVED(ADD_NUMBER)
	for (size_t i = 0; i < TK_COUNT(facts); i++)
		key = tk_hash_add(key, (uint64_t)facts[i]);
	return key;
}

static void name_file(const char *folder, uint64_t key, char path[PATH_MAX])
{
	char *at = stpcpy(stpcpy(path, folder), "/syscalls-");
	for (int shift = 60; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[key >> shift & 15];
	*at = 0;
}

// Whoever else could write it could make this process patch its code wrongly.
static bool is_own(int fd, struct stat *status)
{
	return !tk_syscall(SYS_newfstatat, fd, "", status, AT_EMPTY_PATH) &&
	       S_ISREG(status->st_mode) && status->st_uid == tk_syscall(SYS_geteuid) &&
	       !(status->st_mode & (S_IWGRP | S_IWOTH));
}

bool tk_patch_plan_load(const char *folder, const struct stat *file, struct tk_patch_plan *plan)
{
	char path[PATH_MAX];
	name_file(folder, tk_file_identity(file), path);
	long fd = tk_syscall(SYS_openat, AT_FDCWD, path,
			     O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return false;
	struct stat status = {0};
	struct file_header header = {0};
	bool loaded = is_own((int)fd, &status) &&
		      tk_syscall(SYS_read, fd, &header, sizeof header) == sizeof header &&
		      header.key == tk_file_identity(file) && reserve(plan, header.count);
	long size = (long)(header.count * sizeof *plan->sites);
	loaded = loaded && (!size || tk_syscall(SYS_read, fd, plan->sites, size) == size);
	tk_syscall(SYS_close, fd);
	if (loaded) {
		plan->count = header.count;
		plan->incomplete = header.incomplete;
	}
	return loaded;
}

// A reader that comes too early finds it too short, and searches the binary itself.
void tk_patch_plan_save(const char *folder, const struct stat *file,
			const struct tk_patch_plan *plan)
{
	struct file_header header = {tk_file_identity(file), plan->count, plan->incomplete};
	struct iovec parts[] = {{&header, sizeof header},
				{plan->sites, plan->count * sizeof *plan->sites}};
	// A write past this limit would earn the program a SIGXFSZ.
	struct rlimit limit = {0};
	tk_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
	if (plan->failed || limit.rlim_cur < parts[0].iov_len + parts[1].iov_len)
		return;
	char path[PATH_MAX];
	name_file(folder, header.key, path);
	long fd = tk_syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL,
			     0600);
	if (fd < 0)
		return;
	if (tk_syscall(SYS_writev, fd, parts, TK_COUNT(parts)) !=
	    (long)(parts[0].iov_len + parts[1].iov_len))
		tk_syscall(SYS_unlinkat, AT_FDCWD, path, 0);
	tk_syscall(SYS_close, fd);
}
