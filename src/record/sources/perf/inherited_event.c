// Opens one event for each CPU.
#include "record/sources/perf/inherited_event.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "record/system/limits.h"

bool tk_inherited_event_open(struct tk_inherited_event *out, const struct perf_event_attr *attr,
			     pid_t pid, size_t wanted_bytes, size_t least_bytes)
{
	// Each CPU takes two descriptors, and three quarters of the spare ones are for other uses.
	if (8 * (size_t)sysconf(_SC_NPROCESSORS_CONF) > tk_spare_descriptors() ||
	    !(out->rings = tk_perf_rings_create(wanted_bytes, least_bytes)))
		return false;
	size_t count;
	const struct tk_perf_ring *rings = tk_perf_rings_list(out->rings, &count);
	for (size_t i = 0; i < count; i++) {
		int fd = tk_perf_open_on_ring(attr, pid, &rings[i], &(uint64_t){0});
		if (fd < 0) {
			tk_inherited_event_close(out);
			return false;
		}
		TK_PUSH(out->fds, fd);
	}
	return true;
}

void tk_inherited_event_close(struct tk_inherited_event *event)
{
	for (size_t i = 0; i < event->fds.count; i++)
		close(event->fds.items[i]);
	TK_CLEAR(event->fds);
	tk_perf_rings_destroy(TK_TAKE(event->rings));
}
