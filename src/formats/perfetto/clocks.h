// Puts the times of a Perfetto trace on one clock. A snapshot reads several clocks at one moment.
#pragma once

#include "base/map.h"
#include "formats/protobuf/proto.h"

// Set `fault`, and zero the rest.
struct tk_pf_clocks {
	struct tk_proto_fault *fault;

	// The rest is private.
	uint64_t primary; // The id of the trace's own clock; 0 until a snapshot names it.
	struct tk_map clock_by_key;
	TK_ARRAY(struct tk_pf_clock) clocks;
};

void tk_pf_clocks_release(struct tk_pf_clocks *clocks);

// Give every snapshot to this, in a first pass: it takes the clocks that all writers share.
void tk_pf_clocks_read_shared(struct tk_pf_clocks *clocks, struct tk_cursor snapshot);
// Then give each to this, in order with the packets: it takes a writer's own clocks.
void tk_pf_clocks_read_own(struct tk_pf_clocks *clocks, uint32_t sequence,
			   struct tk_cursor snapshot);

// The time on the trace's clock; TK_NO_TIME if the clock is unknown or the time out of range. The
// clock 0 is the trace's. It advances an incremental clock, so call it once for each packet.
int64_t tk_pf_clocks_convert(struct tk_pf_clocks *clocks, uint32_t sequence, uint64_t clock,
			     uint64_t time);

// The calendar time at the trace's time 0; 0 if it is unknown.
int64_t tk_pf_clocks_unix_ns(struct tk_pf_clocks *clocks);
