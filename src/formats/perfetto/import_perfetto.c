// Reads Perfetto's protobuf traces: slices become markers, and counters and sampled stacks stay so.
//
// Clocks, tracks and symbols may come after the events that need them, so they are read in a first
// pass, and the events in a second.
#include "formats/perfetto/packets.h"
#include "formats/perfetto/trace.h"
#include "formats/timeline/origin.h"

static const struct {
	unsigned field;
	void (*read)(struct tk_pf_trace *trace, const struct tk_pf_packet *packet);
} readers[] = {
	{TK_PF_PACKET_TRACK_EVENT, tk_pf_read_track_event},
	{TK_PF_PACKET_FTRACE, tk_pf_read_ftrace},
	{TK_PF_PACKET_PROCESS_STATS, tk_pf_read_process_stats},
	{TK_PF_PACKET_PERF_SAMPLE, tk_pf_read_perf_sample},
	{TK_PF_PACKET_STACK_SAMPLE, tk_pf_read_stack_sample},
	{TK_PF_PACKET_STREAMING_PROFILE, tk_pf_read_streaming_profile},
	{TK_PF_PACKET_HEAP_PROFILE, tk_pf_read_heap_profile},
};

// The kinds of packet that users may miss, by their field numbers.
static const char *const unread_packets[] = {
	[7] = "the system's memory and CPU counters",
	[38] = "battery counters",
	[39] = "Android's log",
	[40] = "power rails",
	[52] = "GPU counters",
	[53] = "GPU render stages",
	[56] = "Java heap graphs",
	[57] = "graphics frame events",
	[64] = "the names of obfuscated methods",
	[73] = "memory snapshots",
	[76] = "the frame timeline",
	[95] = "Windows's ETW events",
	[117] = "the kernel's thread states",
};

struct reader {
	struct tk_pf_trace trace;
	struct tk_pf_packets packets;
	bool has_unread[TK_COUNT(unread_packets)];
	uint64_t packets_without_state;
};

static void tk_auto_reader(struct reader *reader)
{
	struct tk_pf_trace *trace = &reader->trace;
	for (size_t i = 0; i < trace->sequences.count; i++)
		tk_pf_clear_interned(&trace->sequences.items[i]);
	struct tk_map *maps[] = {
		&trace->sequence_by_id,     &trace->category_by_name,   &trace->track_by_uuid,
		&trace->process_by_pid,     &trace->thread_by_key,      &trace->counter_by_key,
		&trace->pid_by_tid,         &trace->name_by_pid,        &trace->command_by_pid,
		&trace->name_by_tid,        &trace->symbols_by_key,     &trace->truncated_by_stack,
		&trace->heap_sample_by_key, &trace->last_switch_by_cpu,
	};
	for (size_t i = 0; i < TK_COUNT(maps); i++)
		tk_map_release(maps[i]);
	free(trace->sequences.items);
	free(trace->tracks.items);
	free(trace->frames.items);
	free(trace->symbols.items);
	free(trace->events.samples.items);
	free(trace->heap_samples.items);
	free(trace->async_markers.items);
	free(trace->sched_events.items);
	tk_marker_log_release(&trace->log);
	tk_pf_clocks_release(&trace->clocks);
	tk_pf_packets_release(&reader->packets);
}

static void read_descriptions(void *context, struct tk_cursor packet)
{
	struct reader *reader = context;
	struct tk_pf_trace *trace = &reader->trace;
	TK_PROTO_EACH(field, packet, &trace->fault) {
		if (field.number == TK_PF_PACKET_CLOCK_SNAPSHOT)
			tk_pf_clocks_read_shared(&trace->clocks, field.bytes);
		else if (field.number == TK_PF_PACKET_TRACK)
			tk_pf_read_track(trace, field.bytes);
		else if (field.number == TK_PF_PACKET_PROCESS)
			tk_pf_read_process(trace, field.bytes);
		else if (field.number == TK_PF_PACKET_THREAD)
			tk_pf_read_thread(trace, field.bytes);
		else if (field.number == TK_PF_PACKET_PROCESS_TREE)
			tk_pf_read_process_tree(trace, field.bytes);
		else if (field.number == TK_PF_PACKET_MODULE_SYMBOLS)
			tk_pf_read_module_symbols(trace, field.bytes);
		else if (field.number < TK_COUNT(unread_packets) && unread_packets[field.number])
			reader->has_unread[field.number] = true;
	}
}

// What a packet says besides its data.
struct envelope {
	uint32_t sequence;
	uint64_t flags;
	bool previous_dropped;
	bool has_time;
	uint64_t time;
	uint64_t clock;
};

static struct envelope read_envelope(struct tk_pf_trace *trace, struct tk_cursor packet)
{
	struct envelope envelope = {0};
	TK_PROTO_EACH(field, packet, &trace->fault) {
		if (field.number == TK_PF_PACKET_SEQUENCE)
			envelope.sequence = (uint32_t)field.value;
		else if (field.number == TK_PF_PACKET_FLAGS)
			envelope.flags |= field.value;
		else if (field.number == TK_PF_PACKET_CLEARED && field.value)
			envelope.flags |= TK_PF_FLAG_CLEARED;
		else if (field.number == TK_PF_PACKET_PREVIOUS_DROPPED)
			envelope.previous_dropped = field.value;
		else if (field.number == TK_PF_PACKET_CLOCK)
			envelope.clock = field.value;
		else if (field.number == TK_PF_PACKET_TIMESTAMP)
			envelope.time = field.value;
		envelope.has_time |= field.number == TK_PF_PACKET_TIMESTAMP;
	}
	return envelope;
}

static struct tk_pf_sequence *sequence_of(struct tk_pf_trace *trace,
					  const struct envelope *envelope)
{
	uint32_t *row = tk_map_slot(&trace->sequence_by_id, envelope->sequence);
	if (*row == TK_NONE) {
		*row = (uint32_t)trace->sequences.count;
		TK_PUSH(trace->sequences, {.id = envelope->sequence});
	}
	struct tk_pf_sequence *sequence = &trace->sequences.items[*row];
	if (envelope->flags & TK_PF_FLAG_CLEARED) {
		tk_pf_clear_interned(sequence);
		*sequence = (struct tk_pf_sequence){sequence->id,
						    true,
						    sequence->clearings + 1,
						    .has_thread = sequence->has_thread,
						    .pid = sequence->pid,
						    .tid = sequence->tid,
						    .monotonic_us = sequence->monotonic_us};
	} else if (envelope->previous_dropped) {
		sequence->intact = false;
	}
	return sequence;
}

static void set_defaults(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
			 struct tk_cursor defaults)
{
	struct tk_cursor events = tk_pf_get(trace, defaults, TK_PF_DEFAULTS_TRACK_EVENT).bytes;
	sequence->default_clock = tk_pf_get(trace, defaults, TK_PF_DEFAULTS_CLOCK).value;
	sequence->default_track = tk_pf_get(trace, events, TK_PF_EVENT_TRACK).value;
	tk_pf_read_sample_defaults(trace, sequence, defaults);
}

static void set_thread(struct tk_pf_trace *trace, struct tk_pf_sequence *sequence,
		       struct tk_proto_field descriptor)
{
	if (!descriptor.number)
		return;
	struct tk_proto_numbers thread = tk_proto_numbers_in(descriptor.bytes, &trace->fault);
	sequence->has_thread = true;
	sequence->pid = (int32_t)thread.of[TK_PF_THREAD_PID];
	sequence->tid = (int32_t)thread.of[TK_PF_THREAD_TID];
	sequence->monotonic_us = thread.of[TK_PF_THREAD_REFERENCE_US];
}

// Updates the sequence's state, and returns the packet's data.
static struct tk_proto_field update_state(struct tk_pf_trace *trace,
					  struct tk_pf_sequence *sequence, struct tk_cursor packet,
					  size_t *out_reader)
{
	struct tk_proto_field data = {0};
	TK_PROTO_EACH(field, packet, &trace->fault) {
		if (field.number == TK_PF_PACKET_INTERNED)
			tk_pf_add_interned(trace, sequence, field.bytes);
		else if (field.number == TK_PF_PACKET_DEFAULTS)
			set_defaults(trace, sequence, field.bytes);
		else if (field.number == TK_PF_PACKET_CLOCK_SNAPSHOT)
			tk_pf_clocks_read_own(&trace->clocks, sequence->id, field.bytes);
		else if (field.number == TK_PF_PACKET_THREAD)
			set_thread(trace, sequence, field);
		else if (field.number == TK_PF_PACKET_TRACK)
			set_thread(trace, sequence,
				   tk_pf_get(trace, field.bytes, TK_PF_TRACK_THREAD));
		for (size_t i = 0; field.delimited && i < TK_COUNT(readers); i++) {
			if (field.number == readers[i].field) {
				data = field;
				*out_reader = i;
			}
		}
	}
	return data;
}

static void read_events(void *context, struct tk_cursor bytes)
{
	struct reader *reader = context;
	struct tk_pf_trace *trace = &reader->trace;
	struct envelope envelope = read_envelope(trace, bytes);
	struct tk_pf_sequence *sequence = sequence_of(trace, &envelope);
	size_t kind = 0;
	struct tk_proto_field data = update_state(trace, sequence, bytes, &kind);
	struct tk_pf_packet packet = {sequence, TK_NO_TIME, data.bytes};
	uint64_t clock = envelope.clock ? envelope.clock : sequence->default_clock;
	if (envelope.has_time)
		packet.time_ns =
			tk_pf_clocks_convert(&trace->clocks, sequence->id, clock, envelope.time);
	if (!data.number)
		return;
	if (sequence->intact || !(envelope.flags & TK_PF_FLAG_NEEDS_STATE)) {
		readers[kind].read(trace, &packet);
		return;
	}
	struct tk_quality *quality = &trace->profile->quality;
	*(data.number == TK_PF_PACKET_TRACK_EVENT ? &quality->lost_markers : &quality->lost) += 1;
	reader->packets_without_state++;
}

// Returns how many there were.
static size_t drop_ends_without_starts(struct tk_profile *profile)
{
	size_t dropped = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		size_t kept = 0;
		for (size_t row = 0; row < thread->markers.count; row++)
			if (thread->markers.items[row].name.i)
				thread->markers.items[kept++] = thread->markers.items[row];
		dropped += thread->markers.count - kept;
		thread->markers.count = kept;
	}
	return dropped;
}

static void add_markers(struct tk_pf_trace *trace)
{
	struct tk_profile *profile = trace->profile;
	tk_pf_drop_repeated_starts(trace);
	size_t unmatched = tk_marker_log_settle(&trace->log, profile);
	size_t ends = drop_ends_without_starts(profile);
	profile->quality.lost_markers += ends;
	if (ends)
		tk_profile_warn(profile, "slices that have no start are left out: %zu", ends);
	if (unmatched > ends)
		tk_profile_warn(profile,
				"slices that have no end run to their thread's last event: %zu",
				unmatched - ends);
}

static void warn_of_what_is_left_out(const struct reader *reader)
{
	struct tk_profile *profile = reader->trace.profile;
	TK_AUTO(buffer) struct tk_buffer list = {0};
	if (reader->trace.has_other_ftrace_events)
		tk_buffer_text(&list, "kernel events other than context switches and wake-ups");
	for (size_t i = 0; i < TK_COUNT(unread_packets); i++)
		if (reader->has_unread[i])
			tk_buffer_printf(&list, "%s%s", list.size ? "; " : "", unread_packets[i]);
	if (list.size)
		tk_profile_warn(profile, "parts of the trace are not read: %s",
				tk_buffer_string(&list));
	if (reader->packets_without_state)
		tk_profile_warn(
			profile,
			"packets that depend on lost or overwritten ones are left out: %llu",
			(unsigned long long)reader->packets_without_state);
}

static struct tokay_error *read_perfetto(struct tk_input *in, struct tk_profile *profile)
{
	TK_AUTO(reader) struct reader reader = {.trace.profile = profile};
	struct tk_pf_trace *trace = &reader.trace;
	struct tk_pf_packets *packets = &reader.packets;
	packets->fault = trace->clocks.fault = &trace->fault;
	TK_TRY(tk_input_whole(in, &packets->file));
	packets->disk_bytes = tk_input_file_bytes(in);
	tk_profile_category(profile, "Other", "grey");
	TK_TRY(tk_pf_packets_visit(packets, read_descriptions, &reader));
	TK_TRY(tk_pf_packets_visit(packets, read_events, &reader));

	if (packets->whole_bytes < tk_cursor_left(&packets->file)) {
		if (!profile->threads.count && !profile->counters.count &&
		    !trace->sched_events.count)
			return tk_error("byte %zu: the trace is cut short before its first event",
					packets->whole_bytes);
		profile->incomplete = true;
		tk_profile_warn(profile,
				"byte %zu: the trace is cut short; what came before is shown",
				packets->whole_bytes);
	}
	warn_of_what_is_left_out(&reader);
	add_markers(trace);
	profile->start_unix_ns = tk_pf_clocks_unix_ns(&trace->clocks);
	int64_t origin_ns = 0;
	TK_TRY(tk_find_origin_from(profile, tk_pf_sort_sched_events(trace), &origin_ns));
	tk_move_times(profile, origin_ns);
	tk_perf_events_finish(&trace->events, profile);
	tk_pf_add_heap_samples(trace);
	tk_pf_add_thread_states(trace, origin_ns);
	tk_pf_name_threads(trace);
	return tk_proto_error(&trace->fault);
}

const struct tk_importer tk_import_perfetto = {
	.name = "perfetto",
	.recognise = tk_pf_recognise,
	.read = read_perfetto,
};
