// Makes seeds: `convert pprof|tokay|plain` writes the profile on standard input in that format,
// with no gzip around it. `plain` is a recording whose chunks are not compressed either.
#include <stdio.h>

#include "base/write.h"
#include "formats/export.h"
#include "formats/open.h"
#include "store/store.h"

extern const struct tk_exporter tk_export_pprof;

static struct tokay_error *convert(const char *to)
{
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	TK_TRY(tk_open("-", NULL, &profile));
	TK_AUTO(buffer) struct tk_buffer out = {0};
	if (!strcmp(to, "pprof"))
		TK_TRY(tk_export_pprof.write(&(struct tk_export){profile, "seed", ""}, &out));
	else
		TK_TRY(tk_store_save(profile, strcmp(to, "plain") ? TK_STORE_ZSTD : TK_STORE_PLAIN,
				     &out));
	return tk_write_all(STDOUT_FILENO, out.data, out.size);
}

int main(int argc, char **argv)
{
	TK_AUTO(error)
	struct tokay_error *error = argc == 2 ? convert(argv[1]) : tk_error("name one format");
	if (error)
		fprintf(stderr, "convert: %s\n", error->message);
	return error != NULL;
}
