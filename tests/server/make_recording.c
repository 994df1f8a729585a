// Saves a random profile as a recording, and prints its raw rows for model.py.
//
//	server_make_recording OUT SEED SOURCE HOST USER
#include <stdio.h>

#include "random_profile.h"
#include "report/json.h"
#include "store/store.h"

static void put_sample(struct tk_json *json, const struct tk_profile *profile,
		       const struct tk_samples *samples, size_t row)
{
	struct tk_sample sample = tk_sample_at(samples, row);
	tk_json_object(json, NULL);
	tk_json_ms(json, "start", (double)sample.start_ns);
	tk_json_ms(json, "duration", (double)sample.duration_ns);
	tk_json_number(json, "weight", tk_sample_value(samples, row, 0));
	tk_json_text(json, "state", tk_state_names[sample.state]);
	tk_json_integer(json, "category",
			sample.stack.i == TK_NONE ? 0 : profile->stacks.category[sample.stack.i]);
	tk_json_array(json, "inside_out");
	for (tk_stack_id at = sample.stack; at.i != TK_NONE; at = profile->stacks.parent[at.i])
		tk_json_text(json, NULL,
			     tk_string(profile,
				       tk_func(profile, tk_stack_frame(profile, at)->func)->name));
	tk_json_end_array(json);
	tk_json_end_object(json);
}

static void put_marker(struct tk_json *json, const struct tk_profile *profile,
		       const struct tk_thread *thread, const struct tk_marker *marker)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "name", tk_string(profile, marker->name));
	tk_json_text(json, "text", tk_string(profile, marker->text));
	tk_json_ms(json, "start", (double)marker->start_ns);
	if (marker->end_ns != TK_NO_TIME)
		tk_json_ms(json, "end", (double)marker->end_ns);
	if (marker->field_count) {
		const struct tk_field *fields = &thread->fields.items[marker->first_field];
		tk_json_integer(json, "flow", fields[0].integer);
		tk_json_bool(json, "ends_flow", fields[0].type == TK_FIELD_FLOW_END);
		tk_json_integer(json, "size", fields[1].integer);
	}
	tk_json_end_object(json);
}

static void put_rows(struct tk_json *json, const struct tk_profile *profile)
{
	tk_json_array(json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		tk_json_object(json, NULL);
		tk_json_array(json, "samples");
		for (size_t row = 0; row < thread->samples.count; row++)
			put_sample(json, profile, &thread->samples, row);
		tk_json_end_array(json);
		tk_json_array(json, "markers");
		for (size_t row = 0; row < thread->markers.count; row++)
			put_marker(json, profile, thread, &thread->markers.items[row]);
		tk_json_end_array(json);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);

	tk_json_array(json, "counters");
	for (size_t i = 0; i < profile->counters.count; i++) {
		const struct tk_counter *counter = &profile->counters.items[i];
		tk_json_array(json, NULL);
		for (size_t row = 0; row < counter->points.count; row++) {
			tk_json_array(json, NULL);
			tk_json_ms(json, NULL, (double)counter->points.items[row].time_ns);
			tk_json_number(json, NULL, counter->points.items[row].value);
			tk_json_end_array(json);
		}
		tk_json_end_array(json);
	}
	tk_json_end_array(json);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		return 2;
	TK_AUTO(profile)
	struct tk_profile *profile = random_profile((unsigned)strtoul(argv[2], NULL, 10), argv[3]);
	profile->host = tk_intern(profile, argv[4]);
	profile->user = tk_intern(profile, argv[5]);
	TK_AUTO(buffer) struct tk_buffer bytes = {0};
	TK_AUTO(error) struct tokay_error *error = tk_store_save(profile, TK_STORE_ZSTD, &bytes);
	FILE *file = error ? NULL : fopen(argv[1], "w");
	if (!file)
		return 1;
	size_t written = fwrite(bytes.data, 1, bytes.size, file);
	if (fclose(file) || written != bytes.size)
		return 1;

	TK_AUTO(buffer) struct tk_buffer text = {0};
	struct tk_json json = {.out = &text};
	tk_json_object(&json, NULL);
	put_rows(&json, profile);
	tk_json_end_object(&json);
	return puts(tk_buffer_string(&text)) < 0;
}
