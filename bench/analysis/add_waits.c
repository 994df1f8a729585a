// Gives an imported profile what a recording has and queries must work through: a weight for each
// sample, a wait in every 20 rows, and a marker for every 10.
//
//	bench_analysis_add_waits IN OUT
#include <stdio.h>

#include "base/hash.h"
#include "formats/open.h"
#include "store/store.h"

enum {
	ROWS_PER_WAIT = 20,
	ROWS_PER_MARKER = 10,
	MARKER_NAMES = 8,
};

static void add_to_thread(struct tk_profile *profile, struct tk_thread *thread)
{
	struct tk_samples *samples = &thread->samples;
	for (size_t row = 0; row + 1 < samples->count; row++) {
		uint64_t random = tk_hash_pair((uint32_t)thread->tid, (uint32_t)row);
		int64_t gap_ns = samples->start_ns[row + 1] - samples->start_ns[row];
		tk_samples_set_value(samples, row, profile->default_value,
				     1 + (double)(random % 64) / 1000);
		if (random % ROWS_PER_WAIT == 1 && gap_ns > 0) {
			tk_samples_set_state(samples, row, TK_READY + random / ROWS_PER_WAIT % 3);
			tk_samples_set_duration(samples, row, gap_ns);
		}
		if (row % ROWS_PER_MARKER)
			continue;
		TK_AUTO(free) char *name = tk_format("request %d", (int)(random % MARKER_NAMES));
		int64_t length_ns = (int64_t)(random >> 8) % (1 + gap_ns * ROWS_PER_MARKER);
		TK_PUSH(thread->markers, {.start_ns = samples->start_ns[row],
					  .end_ns = samples->start_ns[row] + length_ns,
					  .name = tk_intern(profile, name),
					  .stack = TK_NO_STACK,
					  .category = TK_NO_CATEGORY});
	}
}

static struct tokay_error *convert(const char *in, struct tk_buffer *out)
{
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(tk_open(in, &(struct tk_open_options){0}, &profile));
	for (size_t i = 0; i < profile->threads.count; i++)
		add_to_thread(profile, &profile->threads.items[i]);
	for (size_t i = 0; i < profile->processes.count; i++)
		profile->processes.items[i].sampler = tk_intern(profile, "inside");
	TK_TRY(tk_profile_finish(profile));
	return tk_store_save(profile, TK_STORE_ZSTD, out);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	TK_AUTO(buffer) struct tk_buffer bytes = {0};
	TK_AUTO(error) struct tokay_error *error = convert(argv[1], &bytes);
	if (error) {
		fprintf(stderr, "%s\n", error->message);
		return 1;
	}
	FILE *file = fopen(argv[2], "w");
	return !file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file);
}
