// Watches for code that comes into the process, so that none of it makes a system call unseen.
//
// A binary is searched and patched as it is mapped, before any of it runs. Code that is generated
// cannot be, so unless it is a known compiler's, the agent withdraws.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/system/cpu.h"
#include "wire/obstacle.h"

// Searches and patches the binaries that are loaded now, and makes them modules. Call it once, on a
// work stack. TK_OBSTACLE_READ_ONLY_CODE means that not even the loader's calls will be seen.
enum tk_obstacle tk_code_adopt_loaded(bool may_be_running);

// Whether the address, or any of that memory, is the dynamic loader's code.
bool tk_code_is_loader(uintptr_t address);
bool tk_code_has_loader(uintptr_t start, size_t size);

// Interceptors, as in syscalls/interceptors.h.
bool tk_intercept_mapping(struct tk_syscall *call); // mmap, mprotect and pkey_mprotect.
bool tk_intercept_foreign(struct tk_syscall *call); // A call of the 32-bit ABI.
