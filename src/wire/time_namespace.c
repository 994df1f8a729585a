// Reads the offset of this process's time namespace.
#include "wire/time_namespace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "wire/system_call.h"

// The file describes the namespace of the process's children. That is its own too, except between
// unshare(CLONE_NEWTIME) and the next exec.
bool tk_time_namespace_offset(int64_t *out)
{
	static const char label[] = "monotonic";
	char text[128] = "";
	long fd = tk_system_call(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets",
				 O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	tk_system_call(SYS_read, fd, text, sizeof text - 1);
	tk_system_call(SYS_close, fd);
	char *at = strstr(text, label);
	if (!at)
		return false;
	int64_t seconds = strtoll(at + sizeof label - 1, &at, 10);
	*out = seconds * 1000000000 + strtoll(at, NULL, 10);
	return true;
}
