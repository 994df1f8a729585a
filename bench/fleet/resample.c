// Makes a fleet's recordings from a few real ones: `resample FOLDER COUNT SOURCE...`.
//
// Each is ten seconds of one host: 10,000 samples drawn at random from one source, with just the
// stacks, frames and names that they use, as the recorder would write it.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/write.h"
#include "formats/open.h"
#include "profile/copy.h"
#include "store/store.h"

#define MS INT64_C(1000000)

enum {
	SAMPLES = 10000,
	HOSTS = 100,
	START_S = 1800000000,
	EVERY_S = 60,
};

static struct tk_profile *draw(const struct tk_profile *source, long number)
{
	struct tk_profile *profile = tk_profile_create();
	TK_AUTO(free) char *host = tk_format("host-%ld", number % HOSTS);
	profile->host = tk_intern(profile, host);
	profile->command = tk_intern(profile, tk_string(source, source->command));
	profile->start_unix_ns = (START_S + number / HOSTS * EVERY_S) * 1000 * MS;
	profile->interval_ns = MS;
	const struct tk_thread *thread = source->threads.items;
	const char *name = tk_string(source, thread->name);
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 1, name), 1, name);

	TK_AUTO(copier) struct tk_copier copier = {.from = source, .to = profile};
	tk_copy_begin(&copier);
	struct tk_samples *samples = &profile->threads.items[0].samples;
	for (uint32_t dice = 0; samples->count < SAMPLES; dice++) {
		size_t row = tk_hash_pair((uint32_t)number, dice) % thread->samples.count;
		if (tk_sample_state(&thread->samples, row) == TK_RUNNING)
			tk_samples_add(
				samples,
				(struct tk_sample){.start_ns = (int64_t)samples->count * MS,
						   .stack = tk_copy_stack(
							   &copier, thread->samples.stack[row])});
	}
	return profile;
}

static struct tokay_error *save(struct tk_profile *profile, const char *folder, long number)
{
	TK_TRY(tk_profile_finish(profile));
	TK_AUTO(buffer) struct tk_buffer bytes = {0};
	TK_TRY(tk_store_save(profile, TK_STORE_ZSTD, &bytes));
	TK_AUTO(free) char *path = tk_format("%s/%ld", folder, number);
	TK_AUTO(close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	return fd < 0 ? tk_error_os(errno, path, "cannot create")
		      : tk_write_all(fd, bytes.data, bytes.size);
}

static struct tokay_error *resample(const char *folder, long count, char **sources,
				    int source_count)
{
	for (int i = 0; i < source_count; i++) {
		TK_AUTO(profile) struct tk_profile *source = NULL;
		TK_TRY(tk_open(sources[i], NULL, &source));
		for (long number = i; number < count; number += source_count) {
			TK_AUTO(profile) struct tk_profile *profile = draw(source, number);
			TK_TRY(save(profile, folder, number));
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	TK_AUTO(error)
	struct tokay_error *error =
		argc < 4 ? tk_error("usage: FOLDER COUNT SOURCE...")
			 : resample(argv[1], strtol(argv[2], NULL, 10), argv + 3, argc - 3);
	if (error)
		fprintf(stderr, "resample: %s\n", error->message);
	return error != NULL;
}
