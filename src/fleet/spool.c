// Keeps recordings on disk until a server has them.
//
// A recording is NAME.tokay, and NAME.options has its step, its host and its tags, each ended by a
// zero byte. The options are written first and removed last. Names sort by age.
#include "fleet/spool.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/log.h"
#include "fleet/rows.h"
#include "fleet/schema.h"
#include "formats/input/input.h"
#include "formats/output/file.h"

#define RECORDING ".tokay"
#define OPTIONS ".options"

struct tk_spool {
	struct tk_fleet *fleet;
	char *folder;
	int64_t max_bytes;
};

// Paths without their suffix, oldest first.
typedef TK_ARRAY(char *) names;

static void tk_auto_names(names *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
}

static struct tokay_error *make_folders(char *path)
{
	for (char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		char next = *end;
		*end = 0;
		if (mkdir(path, 0700) && errno != EEXIST)
			return tk_error_os(errno, path, "cannot make a folder for the spool");
		*end = next;
	}
	return access(path, W_OK | X_OK) ? tk_error_os(errno, path, "cannot spool here") : NULL;
}

static char *usual_folder(void)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	if (state && *state)
		return tk_format("%s/tokay/spool", state);
	return home && *home ? tk_format("%s/.local/state/tokay/spool", home) : NULL;
}

struct tokay_error *tk_spool_create(struct tk_fleet *fleet, const struct tk_spool_options *options,
				    struct tk_spool **out)
{
	TK_AUTO(free) char *top = options->folder ? tk_strdup(options->folder) : usual_folder();
	if (!top || !*top)
		return tk_error_usage("there is no folder to spool in; give one with --spool");
	const char *server = tk_http_name(fleet->http);
	TK_AUTO(spool) struct tk_spool *spool = TK_NEW(struct tk_spool, 1);
	*spool = (struct tk_spool){fleet,
				   tk_format("%s/%s-%016" PRIx64, top, fleet->database,
					     tk_content_hash(server, strlen(server))),
				   options->max_bytes};
	TK_TRY(make_folders(spool->folder));
	*out = TK_TAKE(spool);
	return NULL;
}

void tk_spool_destroy(struct tk_spool *spool)
{
	if (spool)
		free(spool->folder);
	free(spool);
}

const char *tk_spool_folder(const struct tk_spool *spool)
{
	return spool->folder;
}

static int is_recording(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');
	return *entry->d_name != '.' && suffix && !strcmp(suffix, RECORDING);
}

static names list_names(const struct tk_spool *spool)
{
	names list = {0};
	TK_AUTO(free) struct dirent **entries = NULL;
	int count = scandir(spool->folder, &entries, is_recording, versionsort);
	for (int i = 0; i < count; i++) {
		int length = (int)(strlen(entries[i]->d_name) - strlen(RECORDING));
		TK_PUSH(list, tk_format("%s/%.*s", spool->folder, length, entries[i]->d_name));
		free(entries[i]);
	}
	return list;
}

size_t tk_spool_count(const struct tk_spool *spool)
{
	TK_AUTO(names) names list = list_names(spool);
	return list.count;
}

// False if it was not there.
static bool remove_file(const char *name, const char *suffix)
{
	TK_AUTO(free) char *path = tk_format("%s%s", name, suffix);
	return !unlink(path);
}

static bool remove_entry(const char *name)
{
	bool removed = remove_file(name, RECORDING);
	remove_file(name, OPTIONS);
	return removed;
}

static int64_t file_bytes(const char *name, const char *suffix)
{
	TK_AUTO(free) char *path = tk_format("%s%s", name, suffix);
	struct stat file;
	return stat(path, &file) ? 0 : file.st_size;
}

static void make_room(const struct tk_spool *spool, int64_t needed_bytes)
{
	TK_AUTO(names) names list = list_names(spool);
	size_t dropped = 0;
	for (size_t i = list.count; i--;) {
		needed_bytes +=
			file_bytes(list.items[i], RECORDING) + file_bytes(list.items[i], OPTIONS);
		if (needed_bytes > spool->max_bytes)
			dropped += remove_entry(list.items[i]);
	}
	if (dropped)
		tk_log(TK_LOG_WARNING,
		       "the spool is full, so its oldest %zu part%s lost; --spool-size gives it "
		       "more "
		       "room",
		       dropped, dropped == 1 ? " is" : "s are");
}

static struct tokay_error *write_file(const char *name, const char *suffix, const void *data,
				      size_t size)
{
	TK_AUTO(free) char *path = tk_format("%s%s", name, suffix);
	TK_AUTO(output) struct tk_output *output = NULL;
	TK_TRY(tk_output_open(path, false, &output));
	output->skips_sync = true; // The recorder must get back to its rings.
	tk_buffer_put(&output->buffer, data, size);
	return tk_output_commit(output);
}

struct tokay_error *tk_spool_add(struct tk_spool *spool, const void *data, size_t size,
				 const struct tk_push_options *options)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_printf(&text, "%u%c%s%c", options->step_s, 0, options->host ? options->host : "",
			 0);
	for (size_t i = 0; i < options->tags.count; i++)
		tk_buffer_put(&text, options->tags.items[i], strlen(options->tags.items[i]) + 1);
	if ((int64_t)(size + text.size) > spool->max_bytes)
		return tk_error("it has %zu bytes, which is more than --spool-size",
				size + text.size);
	// A cleaner of temporary files may have taken the folder.
	TK_AUTO(free) char *folder = tk_strdup(spool->folder);
	TK_TRY(make_folders(folder));
	make_room(spool, (int64_t)(size + text.size));

	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	TK_AUTO(free)
	char *name = tk_format("%s/%" PRId64 "%09ld-%d", spool->folder, (int64_t)now.tv_sec,
			       now.tv_nsec, getpid());
	TK_TRY(write_file(name, OPTIONS, text.data, text.size));
	struct tokay_error *error = write_file(name, RECORDING, data, size);
	if (error)
		remove_entry(name);
	return error;
}

static struct tokay_error *add_to_batch(struct tk_batch *batch, const char *name)
{
	TK_AUTO(free) char *options_path = tk_format("%s" OPTIONS, name);
	TK_AUTO(input) struct tk_input *in = NULL;
	struct tk_cursor text;
	TK_TRY(tk_error_in_file(tk_input_open(options_path, &in), options_path));
	TK_TRY(tk_error_in_file(tk_input_whole(in, &text), options_path));

	struct tk_push_options options = {.is_part = true};
	size_t field = 0;
	for (const char *at = in->at; at < in->end; at += strlen(at) + 1, field++) {
		if (field == 0)
			options.step_s = (uint32_t)strtoul(at, NULL, 10);
		else if (field == 1)
			options.host = *at ? at : NULL;
		else
			TK_PUSH(options.tags, at);
	}
	TK_AUTO(free) char *path = tk_format("%s" RECORDING, name);
	struct tokay_error *error = tk_batch_add(batch, path, &options);
	free(options.tags.items);
	return error;
}

// A file that cannot be read must not hold up the rest, or be tried for ever.
static void set_aside(const char *name, const struct tokay_error *error)
{
	TK_AUTO(free) char *path = tk_format("%s" RECORDING, name);
	TK_AUTO(free) char *aside = tk_format("%s.unreadable", name);
	if (!rename(path, aside))
		tk_log(TK_LOG_WARNING, "%s; it is kept as %s", error->message, aside);
}

struct tokay_error *tk_spool_push(struct tk_spool *spool, struct tk_push_counts *counts)
{
	TK_AUTO(names) names list = list_names(spool);
	if (list.count) // Reading the files would be wasted on a server that is away.
		TK_TRY(tk_fleet_open(spool->fleet));
	TK_AUTO(batch) struct tk_batch *batch = tk_batch_create();
	for (size_t pushed = 0, next = 0; next < list.count;) {
		TK_AUTO(error) struct tokay_error *error = add_to_batch(batch, list.items[next]);
		if (error)
			set_aside(list.items[next], error);
		if (++next < list.count && !tk_batch_is_full(batch))
			continue;
		TK_TRY(tk_batch_push(batch, spool->fleet, counts));
		while (pushed < next)
			remove_entry(list.items[pushed++]);
	}
	return NULL;
}
