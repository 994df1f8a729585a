// Writes a profile as a recording.
#include "formats/export.h"
#include "store/store.h"

static struct tokay_error *write_recording(const struct tk_export *job, struct tk_buffer *out)
{
	return tk_store_save(job->profile, TK_STORE_ZSTD, out);
}

const struct tk_exporter tk_export_tokay = {
	.name = "tokay",
	.summary = "A recording, which keeps everything",
	.suffix = ".tokay",
	.keeps_states = true,
	.binary = true,
	.write = write_recording,
};
