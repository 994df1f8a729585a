// Intercepts the program's system calls at the instruction that makes them, so that it does not
// matter by which route the program got there: any of libc's functions, dlsym, or its own code.
//
// An interceptor runs on the program's stack, which may be nearly full, and between instructions
// that expect every register to be kept. So it is marked TK_INTERCEPT, and does anything more than
// a few system calls through signals/work_stack.h.
#pragma once

#include "agent/system/cpu.h"

// Called by tk_syscall_entry. This and each interceptor return true if they have made the call and
// set its result, and false if the program's own instruction is to make it.
bool tk_syscall_dispatch(struct tk_syscall *call);

bool tk_intercept_clone(struct tk_syscall *call);
bool tk_intercept_exit(struct tk_syscall *call);
bool tk_intercept_exec(struct tk_syscall *call);
bool tk_intercept_memory(struct tk_syscall *call);      // mmap, mprotect, munmap and mremap.
bool tk_intercept_unseen_code(struct tk_syscall *call); // madvise, shmat and personality.
bool tk_intercept_mlockall(struct tk_syscall *call);
bool tk_intercept_confinement(struct tk_syscall *call); // prctl, seccomp and ptrace.

// In place of all those. The second is for an mlockall that the agent's memory may make fail.
bool tk_intercept_after_withdrawal(struct tk_syscall *call);
bool tk_retry_mlockall(struct tk_syscall *call);

// These only record. See TK_FOR_EACH_OBSERVED.
bool tk_observe_futex(struct tk_syscall *call);
bool tk_observe_write(struct tk_syscall *call);
bool tk_observe_kill(struct tk_syscall *call); // And tgkill.
