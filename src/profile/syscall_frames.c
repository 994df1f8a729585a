// Takes glibc's system call helpers out of stacks.
#include "profile/syscall_frames.h"

#include "base/prefix.h"
#include "profile/naming.h"

enum role {
	OTHER,
	HELPER,
	// Without debug symbols the helpers have no names. They are then known as the nameless
	// frames of libc below one of its exported functions that do nothing but wait.
	NAMELESS,
	WRAPPER,
};

// Each name in these lists has a space on both sides.
static const char helpers[] =
	" __syscall_cancel_arch __syscall_cancel_arch_start __syscall_cancel_arch_end "
	"__internal_syscall_cancel __syscall_cancel internal_syscall_cancel syscall_cancel ";

static const char wrappers[] =
	" accept accept4 clock_nanosleep close connect copy_file_range creat epoll_pwait "
	"epoll_pwait2 epoll_wait fallocate fcntl fdatasync fsync getrandom mq_timedreceive "
	"mq_timedsend msgrcv msgsnd msync open openat pause poll ppoll pread preadv preadv2 "
	"pselect pthread_cond_clockwait pthread_cond_timedwait pthread_cond_wait pwrite pwritev "
	"pwritev2 read readv recv recvfrom recvmmsg recvmsg select sem_clockwait sem_timedwait "
	"sem_wait send sendmmsg sendmsg sendto sigsuspend sigtimedwait splice sync_file_range "
	"tcdrain tee vmsplice wait4 waitid write writev ";

static bool is_among(const char *name, const char *list)
{
	size_t length = strlen(name);
	for (const char *at = list; length && (at = strstr(at + 1, name));)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static enum role role_of(const struct tk_profile *profile, const struct tk_func *func)
{
	const char *name = tk_string(profile, func->name);
	// A static program has the helpers in its own binary.
	if (is_among(name, helpers))
		return HELPER;
	if (func->library.i == TK_NONE ||
	    !tk_starts_with(tk_string(profile, tk_library(profile, func->library)->name),
			    "libc.so"))
		return OTHER;
	if (func->flags & TK_FUNC_UNNAMED)
		return NAMELESS;
	return is_among(name, wrappers) ? WRAPPER : OTHER;
}

// The role of each frame, or NULL if none could be a helper.
static uint8_t *find_roles(const struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *of_func = TK_NEW(uint8_t, profile->funcs.rows.count);
	bool any = false;
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		of_func[i] = role_of(profile, &profile->funcs.rows.items[i]);
		any |= of_func[i] == HELPER || of_func[i] == NAMELESS;
	}
	uint8_t *of_frame = any ? TK_NEW(uint8_t, profile->frames.rows.count) : NULL;
	for (size_t i = 0; any && i < profile->frames.rows.count; i++)
		of_frame[i] = of_func[profile->frames.rows.items[i].func.i];
	return of_frame;
}

void tk_profile_fold_syscall_helpers(struct tk_profile *profile)
{
	TK_AUTO(free) uint8_t *roles = find_roles(profile);
	if (!roles)
		return;
	struct tk_stack_table old = profile->stacks;
	profile->stacks = (struct tk_stack_table){0};
	tk_stacks_reserve(&profile->stacks, old.count);
	TK_AUTO(free) tk_stack_id *moved = TK_NEW(tk_stack_id, old.count);
	for (uint32_t row = 0; row < old.count; row++) {
		tk_stack_id parent =
			old.parent[row].i == TK_NONE ? TK_NO_STACK : moved[old.parent[row].i];
		enum role role = roles[old.frame[row].i];
		bool is_helper =
			parent.i != TK_NONE &&
			(role == HELPER ||
			 (role == NAMELESS && roles[profile->stacks.frame[parent.i].i] == WRAPPER));
		moved[row] = is_helper ? parent
				       : tk_stacks_add(&profile->stacks, parent, old.frame[row]);
	}
	tk_stacks_release(&old);
	tk_profile_move_stacks(profile, moved);
}
