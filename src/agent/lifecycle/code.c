// Intercepts the calls that make memory executable.
#include "agent/lifecycle/code.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/lifecycle/withdrawal.h"
#include "agent/session/modules.h"
#include "agent/signals/work_stack.h"
#include "agent/stacks/stack.h"
#include "agent/system/arguments.h"
#include "agent/system/symbols.h"
#include "wire/message.h"
#include "wire/program.h"

static uintptr_t loader_start, loader_end;

TK_INTERCEPT bool tk_code_is_loader(uintptr_t address)
{
	return address >= loader_start && address < loader_end;
}

bool tk_code_has_loader(uintptr_t start, size_t size)
{
	return start < loader_end && start + size > loader_start;
}

// `file` may be NULL. A file is searched through a mapping of its own, where one can be had, so
// that its pages do not stay in the process's resident size.
static void plan_for(const struct tk_elf_view *view, const char *path, const struct stat *file,
		     struct tk_patch_plan *plan)
{
	char folder[TK_SOCKET_PATH_BYTES];
	*(char *)memrchr(memcpy(folder, tk_session.settings.socket_path, sizeof folder), '/',
			 strlen(tk_session.settings.socket_path)) = 0;
	bool keeps = file && tk_patch_plan_is_worth_keeping(view);
	if (keeps && tk_patch_plan_load(folder, file, plan))
		return;
	long fd = keeps && path ? tk_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC) : -1;
	struct tk_elf_view apart = {0};
	bool is_same =
		fd >= 0 && tk_elf_view_open((int)fd, &apart) &&
		apart.segment_count == view->segment_count &&
		!memcmp(apart.segments, view->segments, apart.segment_count * sizeof(Elf64_Phdr));
	if (fd >= 0)
		tk_syscall(SYS_close, fd);
	tk_patch_plan_make(is_same ? &apart : view, false, plan);
	tk_elf_view_close(&apart);
	if (keeps && (is_same || view->file))
		tk_patch_plan_save(folder, file, plan);
}

static bool has_name(const struct tk_elf_view *view, const char *name)
{
	struct tk_window strings = tk_elf_view_names(view);
	return strings.end && memmem(strings.bytes, strings.end, name, strlen(name));
}

// `module` may be NULL.
static enum tk_obstacle patch(const struct tk_elf_view *view, struct tk_patch_plan *plan,
			      const struct tk_code_range *code, struct tk_module *module)
{
	// Go's code has no unwind tables, and cannot be patched. As a library, its runtime sets
	// handlers through libc, and leaves glibc's signals alone. Where nothing else could take
	// samples, ticks go on.
	if (plan->incomplete && module && !tk_session.settings.perf_period_ns &&
	    has_name(view, "_cgo_topofstack")) {
		module->is_go = true;
		tk_memory_may_be_shared = true;
		return TK_OBSTACLE_NONE;
	}
	struct tk_trampolines trampolines;
	enum tk_obstacle obstacle = tk_patch(plan, code, &trampolines);
	if (module && trampolines.start)
		module->trampolines = trampolines;
	return obstacle;
}

static int protection_of(const Elf64_Phdr *segment)
{
	return (segment->p_flags & PF_R ? PROT_READ : 0) |
	       (segment->p_flags & PF_W ? PROT_WRITE : 0) |
	       (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

struct adoption {
	bool may_be_running;
	bool is_past_program;
	enum tk_obstacle obstacle;
};

static enum tk_obstacle patch_loaded(const struct tk_elf_view *view, const char *path,
				     bool may_be_running, struct tk_module *module)
{
	struct tk_patch_plan plan = {0};
	struct stat file;
	if (may_be_running) {
		tk_patch_plan_make(view, true, &plan);
	} else {
		bool has_file = tk_patch_plan_is_worth_keeping(view) &&
				!tk_syscall(SYS_newfstatat, AT_FDCWD, path, &file, 0);
		plan_for(view, path, has_file ? &file : NULL, &plan);
	}
	enum tk_obstacle obstacle = TK_OBSTACLE_NONE;
	for (size_t i = 0; !obstacle && i < view->segment_count; i++) {
		const Elf64_Phdr *segment = &view->segments[i];
		uintptr_t start = view->bias + segment->p_vaddr;
		struct tk_code_range code = {start, start + segment->p_filesz, view->bias,
					     protection_of(segment), may_be_running};
		if (segment->p_type == PT_LOAD && code.protection & PROT_EXEC)
			obstacle = patch(view, &plan, &code, module);
	}
	tk_patch_plan_release(&plan);
	return obstacle;
}

static int adopt_binary(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct adoption *adoption = argument;
	struct tk_elf_view view = tk_view_of_loaded(info);
	enum tk_module_kind kind =
		!adoption->is_past_program ? TK_MODULE_PROGRAM
		: tk_elf_view_around(&view, getauxval(AT_SYSINFO_EHDR) - view.bias).bytes
			? TK_MODULE_VDSO
			: TK_MODULE_LIBRARY;
	adoption->is_past_program = true;
	if (tk_modules_have(view.bias))
		return 0;
	struct tk_module *module =
		tk_modules_add(&view, view.bias, kind, info->dlpi_name, 0, &(bool){false});
	if (kind == TK_MODULE_VDSO || (module && module == tk_module_find((uintptr_t)adopt_binary)))
		return 0;

	bool is_loader =
		module && !strncmp(tk_elf_view_soname(&view), "ld-linux-", strlen("ld-linux-"));
	if (is_loader) {
		loader_start = module->unwind.start;
		loader_end = module->unwind.end;
	}
	enum tk_obstacle obstacle = patch_loaded(
		&view, kind == TK_MODULE_PROGRAM ? tk_session_program_path() : info->dlpi_name,
		adoption->may_be_running, module);
	if (obstacle && adoption->obstacle != TK_OBSTACLE_READ_ONLY_CODE)
		adoption->obstacle = is_loader ? TK_OBSTACLE_READ_ONLY_CODE : obstacle;
	return 0;
}

enum tk_obstacle tk_code_adopt_loaded(bool may_be_running)
{
	struct adoption adoption = {may_be_running};
	dl_iterate_phdr(adopt_binary, &adoption);
	return loader_end ? adoption.obstacle : TK_OBSTACLE_READ_ONLY_CODE;
}

// The file may be deleted or overwritten long before the recorder would otherwise look for it.
static void send_file(const struct tk_module *module, int fd)
{
	if (!tk_recording() || !tk_confinement_allows_sessions())
		return;
	int saved_errno = errno;
	int fds[TK_FD_COUNT] = {-1, -1, -1};
	fds[TK_FD_PROGRAM] = fd;
	tk_module_share_frame_key(tk_frame_key_base(module->number));
	tk_message_send(&tk_session.settings,
			&(struct tk_message){.kind = TK_MESSAGE_MODULE,
					     .image = tk_session.image,
					     .request = module->number},
			fds);
	errno = saved_errno;
}

static struct tk_module *add_library(const struct tk_elf_view *view, uintptr_t bias, int fd,
				     const struct stat *file)
{
	char link[32], path[PATH_MAX];
	tk_put_decimal(stpcpy(link, "/proc/self/fd/"), (unsigned)fd);
	path[TK_MAX(tk_syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1), 0L)] = 0;
	bool is_new;
	struct tk_module *module = tk_modules_add(view, bias, TK_MODULE_LIBRARY, path,
						  tk_file_identity(file), &is_new);
	if (module && is_new)
		send_file(module, fd);
	return module;
}

static bool has_system_call(struct tk_window code)
{
	struct tk_unwind_module module = {.text = code};
	return !tk_sites_find(&(struct tk_site_search){&module});
}

// Memory that has just been made executable.
struct new_code {
	const struct tk_syscall *call;
	struct tk_code_range range;
	int fd; // -1 unless it is a private mapping of a file.
	uint64_t offset;
	bool can_change; // Without another call that the agent would see.
};

// False if it is not part of an ELF file's code.
static bool adopt_file(struct new_code *code)
{
	struct tk_elf_view view;
	struct stat file;
	if (tk_syscall(SYS_newfstatat, code->fd, "", &file, AT_EMPTY_PATH) ||
	    !tk_elf_view_open(code->fd, &view))
		return false;
	const Elf64_Phdr *segment = view.segments, *end = segment + view.segment_count;
	while (segment < end && (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
				 segment->p_offset + segment->p_filesz <= code->offset))
		segment++;
	if (segment < end) {
		code->range.bias =
			code->range.start - code->offset + segment->p_offset - segment->p_vaddr;
		struct tk_module *module =
			tk_code_is_loader(code->call->pc)
				? add_library(&view, code->range.bias, code->fd, &file)
				: NULL;
		struct tk_patch_plan plan = {0};
		plan_for(&view, NULL, &file, &plan);
		enum tk_obstacle obstacle = patch(&view, &plan, &code->range, module);
		tk_patch_plan_release(&plan);
		if (obstacle)
			tk_withdraw(obstacle);
	}
	tk_elf_view_close(&view);
	return segment < end;
}

// These compile languages that cannot express a system call, so what they generate makes its calls
// through libraries. glibc itself only makes stacks executable, and relocates code that is patched.
static bool is_known_compiler(const struct tk_module *module)
{
	static const char *const names[] = {
		"gHotSpotVMStructs",
		"_ZN2v87Isolate",
		"pcre2_jit_compile",
		"pcre_jit_",
		"luaJIT_",
		"coreclr_initialize",
		"mono_jit_init",
		"pypy_",
		"zend_",
		"enif_alloc",
		"dnnl_",
		"orc_program_",
		"Xbyak",
		"asmjit",
		"rb_yjit",
		"ruby_init",
		"wasmtime_",
		"JSGlobalContext",
		"XRE_GetBootstrap",
		"mozjs",
		"GLIBC_PRIVATE",
	};
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->first_page;
	if (!tk_is_readable(header, sizeof *header) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > TK_PAGE_BYTES)
		return false;
	struct tk_elf_view view = {(const Elf64_Phdr *)((const char *)header + header->e_phoff),
				   header->e_phnum, .bias = module->bias};
	for (size_t i = 0; i < TK_COUNT(names); i++)
		if (has_name(&view, names[i]))
			return true;
	return false;
}

// The caller of libc's mmap, mprotect or syscall is the one who asks.
static bool is_asked_by_known_compiler(const struct tk_syscall *call)
{
	struct tk_module *module = tk_module_find(call->pc);
	struct tk_agent_thread *thread = tk_thread_of_caller();
	if (module && module == tk_module_find((uintptr_t)getauxval)) {
		ucontext_t context;
		uint64_t frame_keys[2];
		tk_context_of_syscall(call, &context);
		bool has_caller = thread && tk_stack_walk(thread, &context, frame_keys, NULL, 2,
							  &(bool){false}) == 2;
		module = has_caller ? tk_module_of_frame_key(frame_keys[1]) : NULL;
	}
	if (module && !module->compiler)
		module->compiler =
			is_known_compiler(module) ? TK_COMPILER_KNOWN : TK_COMPILER_UNKNOWN;
	return module && module->compiler == TK_COMPILER_KNOWN;
}

// The part of it that can be read: a file may end before its mapping does.
static struct tk_window readable_part(uintptr_t start, uintptr_t end)
{
	uintptr_t reached = start;
	while (reached < end && tk_word_is_readable(reached))
		reached += TK_PAGE_BYTES;
	return (struct tk_window){start, reached, (const uint8_t *)start};
}

// A compiler that names its code for perf is asking to be profiled.
static bool has_perf_map(void)
{
	char path[32];
	stpcpy(tk_put_decimal(stpcpy(path, "/tmp/perf-"), (unsigned)tk_session.pid), ".map");
	return !tk_syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
}

static void examine(void *argument)
{
	struct new_code *code = argument;
	if (code->fd >= 0 && tk_code_is_loader(code->call->pc)) {
		// A library that cannot be searched is missing from the modules too.
		if (!adopt_file(code))
			tk_withdraw(tk_confinement_allows_sessions() ? TK_OBSTACLE_NO_RESOURCES
								     : TK_OBSTACLE_SECCOMP);
		return;
	}
	if ((code->fd >= 0 && !code->can_change && adopt_file(code)) ||
	    is_asked_by_known_compiler(code->call) || has_perf_map())
		return;
	if (code->can_change || !(code->range.protection & PROT_READ) ||
	    has_system_call(readable_part(code->range.start, code->range.end)))
		tk_withdraw(TK_OBSTACLE_GENERATED_CODE);
}

TK_INTERCEPT bool tk_intercept_mapping(struct tk_syscall *call)
{
	const long *args = call->args;
	int protection = (int)args[2];
	if (TK_LIKELY(!(protection & PROT_EXEC)))
		return false;
	bool maps = (int)call->number == SYS_mmap;
	bool is_shared = maps && args[3] & MAP_SHARED;
	if (tk_syscall_make(call) < 0)
		return true;
	uintptr_t start = (uintptr_t)(maps ? call->number : args[0]);
	struct new_code code = {
		.call = call,
		.range = {start, start + (uintptr_t)args[1], .protection = protection},
		.fd = maps && !is_shared && !(args[3] & MAP_ANONYMOUS) ? (int)args[4] : -1,
		.offset = (uint64_t)args[5],
		.can_change = is_shared || protection & PROT_WRITE,
	};
	tk_on_work_stack(examine, &code);
	return true;
}
