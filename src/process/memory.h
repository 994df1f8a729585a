// Reads the memory of another process, without stopping it.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "unwind/target.h"

// `task` is any live thread of the process. Returns how many bytes there were before the first
// unmapped page, or -1 and errno: EPERM if the machine forbids it, ESRCH if the task is gone.
ssize_t tk_remote_read(pid_t task, uint64_t address, void *out, size_t size);

// What its instructions tell of generated code.
enum tk_runtime_code tk_remote_runtime_code(pid_t task, uint64_t address);
