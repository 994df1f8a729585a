// Names the code that processes generate.
#include "record/names/generated.h"

#include "process/clock.h"
#include "record/names/perf_map_file.h"
#include "record/system/recording_clock.h"
#include "record/system/ring_reader.h"
#include "wire/shared.h"

#define SEARCH_PERIOD_NS (100 * TK_MS)
#define AGE_PERIOD_NS TK_SECOND
// A parent may end before its child has announced itself.
#define AFTERLIFE_NS (2 * TK_SECOND)

// What is known of one image's code.
struct tk_generated {
	struct tk_jit_map *map;
	uint64_t image_id;
	struct tk_generated *parent; // Its code as of `forked_ns` is here too.
	int64_t forked_ns;
	uint32_t children;
	int64_t ended_ns; // TK_NO_TIME while it lives.

	struct tk_ring_reader ring; // Zeroed unless the agent uses it.
	tk_record_copy record;
	struct tk_perf_map_file file;
	int64_t searched_ns;
	int64_t aged_ns;
	// The frames of addresses that a later line of the perf map may name. No other process
	// shares them.
	struct tk_map unnamed;
};

static struct tk_generated *begin(struct tk_recording *recording,
				  struct tk_recorded_process *process)
{
	process->generated = TK_NEW(struct tk_generated, 1);
	*process->generated = (struct tk_generated){.map = tk_jit_map_create(),
						    .image_id = process->image_id,
						    .ended_ns = TK_NO_TIME,
						    .file.fd = -1,
						    .searched_ns = -SEARCH_PERIOD_NS};
	TK_PUSH(recording->generated, process->generated);
	return process->generated;
}

static void destroy(struct tk_generated *code)
{
	tk_jit_map_destroy(code->map);
	tk_map_release(&code->unnamed);
	tk_auto_close(&code->file.fd);
	free(code->record.items);
	free(code);
}

void tk_generated_release(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->generated.count; i++)
		destroy(recording->generated.items[i]);
	TK_CLEAR(recording->generated);
}

// Only an older one can be the parent, so there are no cycles.
static void inherit(struct tk_recording *recording, struct tk_generated *code, uint64_t image_id,
		    int64_t time_ns)
{
	for (struct tk_generated **other = recording->generated.items; *other != code; other++) {
		if ((*other)->image_id == image_id && !code->parent) {
			code->parent = *other;
			code->parent->children++;
			code->forked_ns = time_ns;
		}
	}
}

static void read_record(struct tk_recording *recording, struct tk_recorded_process *process,
			const struct tk_code_record *record)
{
	int64_t time_ns = tk_recording_time(recording, record->time_ns);
	uint64_t start, end;
	const char *name = tk_perf_map_parse(record->text, &start, &end);

	if (record->record.kind == TK_CODE_LINE && name)
		tk_jit_map_add(process->generated->map, start, end, name,
			       (struct tk_arrival){time_ns, time_ns});
	else if (record->record.kind == TK_CODE_INHERITED)
		inherit(recording, process->generated, record->number, time_ns);
}

static void read_ring(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_generated *code = process->generated;
	uint64_t limit = tk_ring_head(&code->ring);
	int64_t last_ns = TK_NO_TIME;
	for (const struct tk_record *next;
	     (next = tk_ring_next(&code->ring, limit, &code->record));) {
		const struct tk_code_record *record = (const struct tk_code_record *)next;
		if (next->size <= sizeof *record ||
		    !memchr(record->text, 0, next->size - sizeof *record))
			continue;
		read_record(recording, process, record);
		last_ns = tk_recording_time(recording, record->time_ns);
	}
	if (!tk_ring_release(&code->ring) && !code->ring.damaged)
		return;
	code->ring.damaged = false;
	tk_jit_map_doubt(code->map, last_ns == TK_NO_TIME ? recording->now_ns : last_ns);
	tk_profile_warn(recording->profile,
			"process %d generated code faster than tokay read of it; some has no name",
			process->pid);
}

static void name_the_unnamed(struct tk_recording *recording, struct tk_generated *code)
{
	TK_AUTO(map) struct tk_map asked = code->unnamed;
	code->unnamed = (struct tk_map){0};
	for (size_t i = 0; i < asked.entries.count; i++) {
		struct tk_map_entry entry = asked.entries.items[i];
		// The first code that was at this address.
		tk_frame_id named =
			tk_jit_map_frame(code->map, recording->profile, entry.key, INT64_MIN);
		if (named.i == TK_NONE)
			*tk_map_slot(&code->unnamed, entry.key) = entry.value;
		else
			TK_PUSH(recording->profile->namings, {{entry.value}, named});
	}
}

static void read_news(struct tk_recording *recording, struct tk_recorded_process *process,
		      bool searches)
{
	struct tk_generated *code = process->generated;
	struct tk_shared *shared = process->shared;
	if (!code->ring.ring && shared && shared->code.head)
		code->ring = (struct tk_ring_reader){&shared->code, shared->code_data,
						     TK_CODE_RING_BYTES};
	if (code->ring.ring)
		read_ring(recording, process);
	if (code->file.fd < 0 && searches && !tk_generated_has_names(process)) {
		code->searched_ns = recording->now_ns;
		tk_perf_map_file_open(&code->file, recording, process);
	}
	if (code->file.fd >= 0 && tk_perf_map_file_read(&code->file, recording, code->map))
		name_the_unnamed(recording, code);
}

static bool is_search_due(const struct tk_recording *recording, const struct tk_generated *code)
{
	return recording->now_ns - code->searched_ns >= SEARCH_PERIOD_NS;
}

void tk_generated_follow(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_generated *code = process->generated;
	if (!code && !(process->shared && process->shared->code.head))
		return;
	code = code ? code : begin(recording, process);
	if (recording->now_ns - code->aged_ns >= AGE_PERIOD_NS) {
		tk_jit_map_age(code->map);
		code->aged_ns = recording->now_ns;
	}
	read_news(recording, process,
		  code->unnamed.entries.count && is_search_due(recording, code));
}

static void drop_the_dead(struct tk_recording *recording)
{
	size_t kept = 0;
	for (size_t i = 0; i < recording->generated.count; i++) {
		struct tk_generated *code = recording->generated.items[i];
		if (code->ended_ns == TK_NO_TIME || code->children ||
		    recording->now_ns - code->ended_ns < AFTERLIFE_NS) {
			recording->generated.items[kept++] = code;
			continue;
		}
		if (code->parent)
			code->parent->children--;
		destroy(code);
	}
	recording->generated.count = kept;
}

void tk_generated_end(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_generated_follow(recording, process);
	struct tk_generated *code = process->generated;
	if (!code)
		return;
	read_news(recording, process, code->unnamed.entries.count);
	tk_auto_close(&code->file.fd);
	code->file.fd = -1;
	code->ended_ns = recording->now_ns;
	process->generated = NULL;
	drop_the_dead(recording);
}

tk_frame_id tk_generated_frame(struct tk_recording *recording, struct tk_recorded_process *process,
			       tk_frame_id id, int64_t time_ns)
{
	struct tk_profile *profile = recording->profile;
	struct tk_frame frame = *tk_frame(profile, id);
	if (TK_LIKELY(frame.library.i != TK_NONE) || frame.func.i != TK_NONE)
		return id;
	struct tk_generated *code =
		process->generated ? process->generated : begin(recording, process);
	if (code->file.fd < 0 || time_ns >= code->file.read_ns)
		read_news(recording, process, is_search_due(recording, code));

	for (const struct tk_generated *owner = code; owner; owner = owner->parent) {
		tk_frame_id named = tk_jit_map_frame(owner->map, profile, frame.address, time_ns);
		if (named.i != TK_NONE)
			return named;
		time_ns = TK_MIN(time_ns, owner->forked_ns);
	}
	// Other code has been at this address, so no later line is about this.
	if (tk_jit_map_frame(code->map, profile, frame.address, INT64_MAX - 1).i != TK_NONE)
		return id;
	uint32_t *own = tk_map_slot(&code->unnamed, frame.address);
	if (*own == TK_NONE)
		*own = tk_frames_add(&profile->frames, frame).i;
	return (tk_frame_id){*own};
}

bool tk_generated_has_names(const struct tk_recorded_process *process)
{
	const struct tk_generated *code = process->generated;
	return code && (code->parent || !tk_jit_map_is_empty(code->map));
}

void tk_generated_remap(struct tk_recording *recording)
{
	drop_the_dead(recording);
	for (size_t i = 0; i < recording->generated.count; i++) {
		tk_jit_map_change_profile(recording->generated.items[i]->map);
		tk_map_release(&recording->generated.items[i]->unnamed);
	}
}
