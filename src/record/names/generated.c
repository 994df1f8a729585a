// Names the code that processes generate.
#include "record/names/generated.h"

#include "process/clock.h"
#include "record/names/perf_map_file.h"

#define SEARCH_PERIOD_NS (100 * TK_MS)
#define AGE_PERIOD_NS TK_SECOND

// What is known of one image's code.
struct tk_generated {
	struct tk_jit_map *map;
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
	*process->generated = (struct tk_generated){
		.map = tk_jit_map_create(), .file.fd = -1, .searched_ns = -SEARCH_PERIOD_NS};
	TK_PUSH(recording->generated, process->generated);
	return process->generated;
}

static void destroy(struct tk_generated *code)
{
	tk_jit_map_destroy(code->map);
	tk_map_release(&code->unnamed);
	tk_auto_close(&code->file.fd);
	free(code);
}

void tk_generated_release(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->generated.count; i++)
		destroy(recording->generated.items[i]);
	TK_CLEAR(recording->generated);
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
	if (!code)
		return;
	if (recording->now_ns - code->aged_ns >= AGE_PERIOD_NS) {
		tk_jit_map_age(code->map);
		code->aged_ns = recording->now_ns;
	}
	read_news(recording, process,
		  code->unnamed.entries.count && is_search_due(recording, code));
}

void tk_generated_end(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_generated_follow(recording, process);
	struct tk_generated *code = process->generated;
	if (!code)
		return;
	read_news(recording, process, code->unnamed.entries.count);
	for (size_t i = 0; i < recording->generated.count; i++)
		if (recording->generated.items[i] == code)
			recording->generated.items[i] =
				recording->generated.items[--recording->generated.count];
	destroy(TK_TAKE(process->generated));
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

	tk_frame_id named = tk_jit_map_frame(code->map, profile, frame.address, time_ns);
	if (named.i != TK_NONE)
		return named;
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
	return code && !tk_jit_map_is_empty(code->map);
}

void tk_generated_remap(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->generated.count; i++) {
		tk_jit_map_change_profile(recording->generated.items[i]->map);
		tk_map_release(&recording->generated.items[i]->unnamed);
	}
}
