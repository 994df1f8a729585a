// Reads the Firefox Profiler's two formats: Gecko, as Firefox writes it, and processed, as the
// profiler itself and samply do.
#include "formats/firefox/build.h"

static const struct form {
	const char *format;
	const char *title;
	const char *version_key;
	int oldest;
	int newest;
} gecko = {"gecko", "Gecko", "version", 9, 36},
  processed = {"firefox", "processed Firefox", "preprocessedProfileVersion", 41, 75};

static struct tokay_error *check_version(struct tk_fx_file *file, const struct tk_json_value *meta)
{
	file->processed = tk_json_get(meta, processed.version_key);
	const struct form *form = file->processed ? &processed : &gecko;
	double version = tk_json_get_number(meta, form->version_key);
	if (isnan(version))
		return tk_error("is JSON, but not a profile: a Firefox profile has \"meta\" with a "
				"\"version\", and \"threads\"");
	if (version < form->oldest)
		return tk_error(
			"is a %s profile of version %g, and tokay reads version %d and later; "
			"open it in the Firefox Profiler, and save it again",
			form->title, version, form->oldest);
	if (version > form->newest)
		tk_profile_warn(
			file->profile,
			"this %s profile has version %g, and tokay knows up to %d; parts may "
			"be missing or misread",
			form->title, version, form->newest);
	file->version = (int)TK_MIN(version, form->newest);
	file->profile->format = tk_intern(file->profile, form->format);
	return NULL;
}

// Removes the stacks of a thread that the file ends in, and returns how many threads are whole.
static size_t drop_cut_thread(struct tk_fx_file *file)
{
	size_t whole = 0;
	for (size_t i = 0; i < file->processes.count; i++) {
		const struct tk_fx_process *process = file->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			const struct tk_fx_thread *thread = process->threads.items[k];
			whole += thread->whole;
			if (!thread->whole)
				file->profile->stacks.count -= thread->code.stack_count;
		}
	}
	return whole;
}

static struct tokay_error *read_firefox(struct tk_json_reader *json, struct tk_profile *profile)
{
	TK_AUTO(fx_file) struct tk_fx_file file = {.profile = profile};
	tk_fx_read(&file, json);
	const struct tk_json_value *meta = file.processes.items[0]->meta;
	if (json->error && !meta)
		return NULL;
	// A file that is too old may not even parse. An error about its version then helps more.
	struct tokay_error *error = check_version(&file, meta);
	if (error) {
		tk_error_destroy(TK_TAKE(json->error));
		return error;
	}
	size_t whole_threads = drop_cut_thread(&file);
	if (json->error && !(json->cut && whole_threads && !file.shared_is_cut))
		return NULL;
	if (!whole_threads && !tk_json_get(meta, "interval"))
		return tk_error("is JSON, but not a profile: it has \"meta\" and no \"threads\"");

	// If this fails for a file that is cut short, the error left in `json` is the one reported.
	TK_TRY(tk_fx_build(&file));
	tk_import_accept_cut(json, profile);
	return NULL;
}

const struct tk_importer tk_import_firefox = {
	.name = "firefox",
	.json_keys = (const char *const[]){"meta", "threads", "libs", "profile", NULL},
	.read_json = read_firefox,
};
