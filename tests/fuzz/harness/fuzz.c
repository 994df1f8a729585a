// The libFuzzer targets. Run as fuzz_NAME, it reads only what tokay takes for that format; as
// fuzz_any, everything. What opens must also survive being saved, read again and exported.
#include <stdio.h>

#include "base/text.h"
#include "formats/detect.h"
#include "formats/export.h"
#include "formats/open.h"
#include "formats/output/private.h"
#include "store/store.h"

#define ROW(name) extern const struct tk_exporter tk_export_##name;
#include "export_table.inc"
#undef ROW

static const struct tk_exporter *const exporters[] = {
#define ROW(name) &tk_export_##name,
#include "export_table.inc"
#undef ROW
};

static const char *target;

static bool is_wanted(const char *format)
{
	return !strcmp(target, "any") || !strcmp(target, format);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap.
struct tokay_error *__real_tk_detect(struct tk_input *in, const struct tk_importer **out);

struct tokay_error *__wrap_tk_detect(struct tk_input *in, const struct tk_importer **out)
{
	TK_TRY(__real_tk_detect(in, out));
	return is_wanted((*out)->name) ? NULL : tk_error("is for another target");
}
// NOLINTEND(bugprone-reserved-identifier)

static void require(bool condition, const char *complaint)
{
	if (condition)
		return;
	fprintf(stderr, "%s\n", complaint);
	abort();
}

static void require_success(const struct tokay_error *error)
{
	require(!error, error ? error->message : "");
}

static void save_and_read(const struct tk_profile *profile)
{
	TK_AUTO(buffer) struct tk_buffer saved = {0};
	require_success(tk_store_save(profile, TK_STORE_PLAIN, &saved));
	TK_AUTO(profile) struct tk_profile *again = NULL;
	require_success(tk_store_read(saved.data, saved.size, &again));
	require(again->incomplete == profile->incomplete, "the saved file is damaged");
	require(again->threads.count == profile->threads.count, "threads were lost");
	for (size_t i = 0; i < again->threads.count; i++) {
		const struct tk_thread *a = &profile->threads.items[i],
				       *b = &again->threads.items[i];
		require(a->samples.count == b->samples.count, "samples were lost");
		require(a->markers.count == b->markers.count, "markers were lost");
	}
}

static struct tokay_error *discard(void *context, const void *data, size_t size)
{
	return NULL;
}

// An exporter may refuse a profile, as for its negative weights.
static void write_as(const struct tk_exporter *exporter, const struct tk_profile *profile)
{
	TK_AUTO(buffer) struct tk_buffer out = {.sink = discard};
	tk_error_destroy(exporter->write(&(struct tk_export){profile, "title", ""}, &out));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = tk_base_name(**argv);
	require(!strncmp(name, "fuzz_", strlen("fuzz_")), "run it through a link named fuzz_NAME");
	target = name + strlen("fuzz_");
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (tk_store_recognises(data, size) && !is_wanted("tokay"))
		return 0;
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_AUTO(error)
	struct tokay_error *error = tk_open_bytes(data, size, "input", NULL, &profile);
	if (error)
		return 0;

	// One writer for each input leaves most of the time to the readers.
	size_t choice = size % (TK_COUNT(exporters) + 2);
	if (choice < TK_COUNT(exporters)) {
		write_as(exporters[choice], profile);
	} else if (choice == TK_COUNT(exporters)) {
		save_and_read(profile);
	} else {
		TK_AUTO(profile) struct tk_profile *stripped = NULL;
		require_success(tk_strip_private(profile, "/home/user", &stripped));
	}
	return 0;
}
