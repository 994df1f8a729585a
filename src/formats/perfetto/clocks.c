// Converts times between a Perfetto trace's clocks.
#include "formats/perfetto/clocks.h"

#include "base/search.h"
#include "formats/perfetto/fields.h"
#include "profile/profile.h"

enum {
	// The clocks from this id to the next belong to one writer.
	FIRST_OWN_CLOCK = 64,
	LAST_OWN_CLOCK = 127,
};

// All sums wrap, and the result is checked for range.
struct reading {
	uint64_t clock_ns;
	uint64_t trace_ns;
};

struct tk_pf_clock {
	TK_ARRAY(struct reading) readings; // In order of `clock_ns`.
	uint64_t unit_ns;
	bool incremental; // Each time is the change since the last.
	uint64_t last_ns;
};

void tk_pf_clocks_release(struct tk_pf_clocks *clocks)
{
	for (size_t i = 0; i < clocks->clocks.count; i++)
		free(clocks->clocks.items[i].readings.items);
	free(clocks->clocks.items);
	tk_map_release(&clocks->clock_by_key);
}

static bool is_own(uint64_t id)
{
	return id >= FIRST_OWN_CLOCK && id <= LAST_OWN_CLOCK;
}

static uint64_t key_of(uint32_t sequence, uint64_t id)
{
	return is_own(id) ? (uint64_t)sequence << 32 | id : (uint32_t)id;
}

static struct tk_pf_clock *find(struct tk_pf_clocks *clocks, uint32_t sequence, uint64_t id)
{
	uint32_t row = tk_map_get(&clocks->clock_by_key, key_of(sequence, id));
	return row == TK_NONE ? NULL : &clocks->clocks.items[row];
}

// By the last reading at or before that time, or else the first.
static uint64_t to_trace_ns(const struct tk_pf_clock *clock, uint64_t clock_ns)
{
	size_t low = TK_LOWER_BOUND(i, clock->readings.count - 1,
				    clock->readings.items[i + 1].clock_ns <= clock_ns);
	return clock->readings.items[low].trace_ns + clock_ns - clock->readings.items[low].clock_ns;
}

static struct tk_proto_numbers read_clock(struct tk_pf_clocks *clocks, struct tk_cursor message)
{
	struct tk_proto_numbers clock = tk_proto_numbers_in(message, clocks->fault);
	clock.of[TK_PF_CLOCK_UNIT_NS] += !clock.of[TK_PF_CLOCK_UNIT_NS];
	clock.of[TK_PF_CLOCK_TIME] *= clock.of[TK_PF_CLOCK_UNIT_NS];
	return clock;
}

// The snapshot's moment on the trace's clock: as read, or through a shared clock that an earlier
// snapshot has related to it. Failing both, the first shared clock is taken for the trace's.
static bool find_moment(struct tk_pf_clocks *clocks, struct tk_cursor snapshot, uint64_t *out_ns)
{
	int best = 0;
	TK_PROTO_EACH(field, snapshot, clocks->fault) {
		if (field.number != TK_PF_SNAPSHOT_CLOCK)
			continue;
		struct tk_proto_numbers read = read_clock(clocks, field.bytes);
		uint64_t id = read.of[TK_PF_CLOCK_ID], time_ns = read.of[TK_PF_CLOCK_TIME];
		const struct tk_pf_clock *known = find(clocks, 0, id);
		int rank = is_own(id) ? 0 : id == clocks->primary ? 3 : known ? 2 : 1;
		if (rank > best) {
			best = rank;
			*out_ns = rank == 2 ? to_trace_ns(known, time_ns) : time_ns;
		}
	}
	return best;
}

static void add_readings(struct tk_pf_clocks *clocks, uint32_t sequence, struct tk_cursor snapshot,
			 bool own)
{
	uint64_t trace_ns;
	if (!find_moment(clocks, snapshot, &trace_ns))
		return;
	TK_PROTO_EACH(field, snapshot, clocks->fault) {
		if (field.number != TK_PF_SNAPSHOT_CLOCK)
			continue;
		struct tk_proto_numbers read = read_clock(clocks, field.bytes);
		if (is_own(read.of[TK_PF_CLOCK_ID]) != own)
			continue;
		uint32_t *row = tk_map_slot(&clocks->clock_by_key,
					    key_of(sequence, read.of[TK_PF_CLOCK_ID]));
		if (*row == TK_NONE) {
			*row = (uint32_t)clocks->clocks.count;
			TK_PUSH(clocks->clocks, {0});
		}
		struct tk_pf_clock *clock = &clocks->clocks.items[*row];
		clock->unit_ns = read.of[TK_PF_CLOCK_UNIT_NS];
		clock->incremental = read.of[TK_PF_CLOCK_INCREMENTAL];
		clock->last_ns = read.of[TK_PF_CLOCK_TIME];
		size_t count = own ? 0 : clock->readings.count;
		if (!count || clock->last_ns > clock->readings.items[count - 1].clock_ns) {
			clock->readings.count = count;
			TK_PUSH(clock->readings, {clock->last_ns, trace_ns});
		}
	}
}

void tk_pf_clocks_read_shared(struct tk_pf_clocks *clocks, struct tk_cursor snapshot)
{
	if (!clocks->primary) {
		uint64_t id = tk_proto_get(snapshot, TK_PF_SNAPSHOT_PRIMARY, clocks->fault).value;
		clocks->primary = id ? id : TK_PF_BOOTTIME;
	}
	add_readings(clocks, 0, snapshot, false);
}

void tk_pf_clocks_read_own(struct tk_pf_clocks *clocks, uint32_t sequence,
			   struct tk_cursor snapshot)
{
	add_readings(clocks, sequence, snapshot, true);
}

int64_t tk_pf_clocks_convert(struct tk_pf_clocks *clocks, uint32_t sequence, uint64_t id,
			     uint64_t time)
{
	struct tk_pf_clock *clock = id ? find(clocks, sequence, id) : NULL;
	if (clock) {
		time *= clock->unit_ns;
		if (clock->incremental)
			time = clock->last_ns += time;
		time = to_trace_ns(clock, time);
	} else if (is_own(id)) {
		return TK_NO_TIME;
	}
	int64_t time_ns = (int64_t)time;
	return time_ns >= -TK_MAX_TIME_NS && time_ns <= TK_MAX_TIME_NS ? time_ns : TK_NO_TIME;
}

int64_t tk_pf_clocks_unix_ns(struct tk_pf_clocks *clocks)
{
	const struct tk_pf_clock *calendar = find(clocks, 0, TK_PF_REALTIME);
	uint64_t unix_ns = calendar ? -to_trace_ns(calendar, 0) : 0;
	return unix_ns <= 2 * (uint64_t)TK_MAX_TIME_NS ? (int64_t)unix_ns : 0;
}
