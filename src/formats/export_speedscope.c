// Writes speedscope's JSON, with a sampled profile for each thread.
#include "base/log.h"
#include "formats/export.h"
#include "formats/output/call_tree.h"
#include "formats/time_units.h"
#include "report/json.h"

// The format spells out every sample's stack, and a browser cannot load much more than this.
enum {
	MOST_FRAMES_IN_TIME_ORDER = 30000000
};

struct run {
	tk_stack_id stack;
	double weight;
};

struct writer {
	const struct tk_profile *profile;
	struct tk_json json;
	bool in_time_order;
	uint32_t *run_of_stack; // Plus one.
	TK_ARRAY(struct run) runs;
	uint32_t *number_of_func; // Plus one.
	TK_ARRAY(tk_func_id) funcs;
	TK_ARRAY(uint32_t) path;
};

static void tk_auto_writer(struct writer *writer)
{
	free(writer->run_of_stack);
	free(writer->runs.items);
	free(writer->number_of_func);
	free(writer->funcs.items);
	free(writer->path.items);
}

static bool fits_in_time_order(const struct tk_profile *profile)
{
	const struct tk_stack_table *stacks = &profile->stacks;
	TK_AUTO(free) uint32_t *depths = TK_NEW(uint32_t, (size_t)stacks->count + 1);
	for (uint32_t row = 0; row < stacks->count; row++)
		depths[row + 1] = depths[stacks->parent[row].i + 1] + 1;
	uint64_t frames = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			if (!row || samples->stack[row].i != samples->stack[row - 1].i)
				frames += depths[samples->stack[row].i + 1];
	}
	return frames <= MOST_FRAMES_IN_TIME_ORDER;
}

// Joins a stack's samples: those in a row, or else all.
static void find_runs(struct writer *writer, const struct tk_samples *samples)
{
	writer->runs.count = 0;
	for (size_t row = 0; row < samples->count; row++) {
		tk_stack_id stack = samples->stack[row];
		double weight = tk_sample_value(samples, row, writer->profile->default_value);
		if (stack.i == TK_NONE || !weight)
			continue;
		uint32_t *run = &writer->run_of_stack[stack.i];
		if (!*run || (writer->in_time_order && *run != writer->runs.count)) {
			TK_PUSH(writer->runs, {stack});
			*run = (uint32_t)writer->runs.count;
		}
		writer->runs.items[*run - 1].weight += weight;
	}
	for (size_t i = 0; i < writer->runs.count; i++)
		writer->run_of_stack[writer->runs.items[i].stack.i] = 0;
}

static void put_stack(struct writer *writer, tk_stack_id stack)
{
	for (; stack.i != TK_NONE; stack = writer->profile->stacks.parent[stack.i]) {
		tk_func_id func = tk_stack_frame(writer->profile, stack)->func;
		if (!writer->number_of_func[func.i]) {
			TK_PUSH(writer->funcs, func);
			writer->number_of_func[func.i] = (uint32_t)writer->funcs.count;
		}
		TK_PUSH(writer->path, writer->number_of_func[func.i] - 1);
	}
	tk_json_array(&writer->json, NULL);
	while (writer->path.count)
		tk_json_integer(&writer->json, NULL, writer->path.items[--writer->path.count]);
	tk_json_end_array(&writer->json);
}

static const char *unit_of(const struct tk_profile *profile)
{
	const char *unit = tk_string(profile, profile->values.items[profile->default_value].unit);
	return tk_ns_per_time_unit(unit) || !strcmp(unit, "bytes") ? unit : "none";
}

static double weight_of_runs(const struct writer *writer)
{
	double total = 0;
	for (size_t i = 0; i < writer->runs.count; i++)
		total += writer->runs.items[i].weight;
	return total;
}

static void put_runs(struct writer *writer, const char *name)
{
	struct tk_json *json = &writer->json;
	tk_json_object(json, NULL);
	tk_json_text(json, "type", "sampled");
	tk_json_text(json, "name", name);
	tk_json_text(json, "unit", unit_of(writer->profile));
	tk_json_array(json, "samples");
	for (size_t i = 0; i < writer->runs.count && !json->out->sink_error; i++)
		put_stack(writer, writer->runs.items[i].stack);
	tk_json_end_array(json);
	tk_json_array(json, "weights");
	for (size_t i = 0; i < writer->runs.count; i++)
		tk_json_number(json, NULL, writer->runs.items[i].weight);
	tk_json_end_array(json);
	tk_json_integer(json, "startValue", 0);
	tk_json_number(json, "endValue", weight_of_runs(writer));
	tk_json_end_object(json);
}

// The busiest thread is the one shown first.
static void put_profiles(struct writer *writer)
{
	const struct tk_profile *profile = writer->profile;
	size_t written = 0, busiest = 0;
	double most = 0;
	tk_json_array(&writer->json, "profiles");
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		find_runs(writer, &thread->samples);
		double weight = weight_of_runs(writer);
		if (!weight)
			continue;
		busiest = weight > most ? written : busiest;
		most = TK_MAX(most, weight);
		written++;
		put_runs(writer, tk_string(profile, thread->name));
	}
	// speedscope needs one.
	if (!written)
		put_runs(writer, "No samples");
	tk_json_end_array(&writer->json);
	tk_json_integer(&writer->json, "activeProfileIndex", (int64_t)busiest);
}

static void put_frame(struct tk_json *json, const struct tk_profile *profile,
		      const struct tk_func *func)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "name", tk_string(profile, func->name));
	tk_string_id file = func->file;
	if (!file.i && func->library.i != TK_NONE)
		file = tk_library(profile, func->library)->name;
	if (file.i)
		tk_json_text(json, "file", tk_string(profile, file));
	if (func->line)
		tk_json_integer(json, "line", func->line);
	if (func->column)
		tk_json_integer(json, "col", func->column);
	tk_json_end_object(json);
}

static struct tokay_error *write_speedscope(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	TK_TRY(tk_refuse_negative(profile, "speedscope"));
	TK_AUTO(writer)
	struct writer writer = {
		.profile = profile,
		.json = {.out = out},
		.in_time_order = fits_in_time_order(profile),
		.run_of_stack = TK_NEW(uint32_t, profile->stacks.count),
		.number_of_func = TK_NEW(uint32_t, profile->funcs.rows.count),
	};
	if (!writer.in_time_order && !profile->timeless)
		tk_log(TK_LOG_WARNING,
		       "there are too many samples for speedscope's time order, so each stack's "
		       "are summed; --range or --threads selects fewer");

	struct tk_json *json = &writer.json;
	tk_json_object(json, NULL);
	tk_json_text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	tk_json_text(json, "exporter", "tokay");
	tk_json_text(json, "name", job->title);
	put_profiles(&writer);
	tk_json_object(json, "shared");
	tk_json_array(json, "frames");
	for (size_t i = 0; i < writer.funcs.count; i++)
		put_frame(json, profile, tk_func(profile, writer.funcs.items[i]));
	tk_json_end_array(json);
	tk_json_end_object(json);
	tk_json_end_object(json);
	tk_buffer_byte(out, '\n');
	return NULL;
}

const struct tk_exporter tk_export_speedscope = {
	.name = "speedscope",
	.summary = "For speedscope, thread by thread",
	.suffix = ".speedscope.json",
	.write = write_speedscope,
};
