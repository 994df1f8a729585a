// Tells a file that is still being recorded from one that was cut short.
//
// The recorder holds a lock on a byte far past the file's end, which stops no reader. The kernel
// releases it when the descriptor is closed, even if the recorder is killed.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define TK_WRITER_LOCK ((struct flock){.l_type = F_WRLCK, .l_start = INT64_MAX - 1, .l_len = 1})

// If the file system has no locks, the only effect is that readers take the file for a finished
// one.
TK_INLINE void tk_take_writer_lock(int fd)
{
	fcntl(fd, F_OFD_SETLK, &TK_WRITER_LOCK);
}

TK_INLINE bool tk_has_writer_lock(int fd)
{
	struct flock lock = TK_WRITER_LOCK;
	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}
