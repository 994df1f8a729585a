// A file that `tokay view` shows, and reads again for as long as it is being recorded.
#include "cli/viewed_file.h"

#include "base/log.h"
#include "base/writer_lock.h"
#include "cli/load.h"
#include "cli/warnings.h"
#include "process/clock.h"

enum {
	// The wait after a read, for each second that it took.
	REST_FACTOR = 3,
};

// A flight recorder replaces its file as it drops old parts. It lets go of the old one, so a file
// without the lock counts only if it still has the name.
static bool is_being_recorded(const char *path, struct stat *status)
{
	while (strcmp(path, "-") != 0 && !stat(path, status) && S_ISREG(status->st_mode)) {
		TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd >= 0 && tk_has_writer_lock(fd))
			return true;
		struct stat now;
		if (stat(path, &now) || now.st_ino == status->st_ino)
			break;
	}
	return false;
}

// That a live recording has no end yet is nothing to warn of.
static void drop_warning_of_end(struct tk_profile *profile)
{
	size_t kept = 0;
	for (size_t i = 0; i < profile->warnings.count; i++)
		if (!strstr(tk_string(profile, profile->warnings.items[i]), "shown up to there"))
			profile->warnings.items[kept++] = profile->warnings.items[i];
	profile->warnings.count = kept;
}

// Leaves the earlier profile to the caller.
static struct tokay_error *read_file(struct tk_viewed_file *file, bool being_recorded)
{
	int64_t start_ns = tk_monotonic_ns();
	struct tk_profile *profile;
	TK_TRY(tk_cli_load_silently(file->path, file->query, &profile));
	file->live = being_recorded && profile->incomplete;
	if (file->live)
		drop_warning_of_end(profile);
	if (file->live || file->profile)
		tk_keep_function_ids(&file->function_ids, file->profile, profile);
	file->profile = profile;
	int64_t end_ns = tk_monotonic_ns();
	file->next_read_ns = end_ns + REST_FACTOR * (end_ns - start_ns);
	return NULL;
}

struct tokay_error *tk_viewed_file_open(struct tk_viewed_file *file)
{
	TK_TRY(read_file(file, is_being_recorded(file->path, &file->status)));
	tk_cli_recall_warnings(file->profile, file->path);
	return NULL;
}

void tk_viewed_file_release(struct tk_viewed_file *file)
{
	tk_profile_destroy(file->profile);
	tk_function_ids_release(&file->function_ids);
}

struct tk_profile *tk_viewed_file_refresh(struct tk_viewed_file *file)
{
	if (!file->live || tk_monotonic_ns() < file->next_read_ns)
		return NULL;
	struct stat status = {0};
	bool being_recorded = is_being_recorded(file->path, &status);
	if (being_recorded && status.st_ino == file->status.st_ino &&
	    status.st_size == file->status.st_size)
		return NULL;
	file->status = status;
	struct tk_profile *earlier = file->profile;
	TK_AUTO(error) struct tokay_error *error = read_file(file, being_recorded);
	if (!error)
		return earlier;
	if (!being_recorded)
		tk_log(TK_LOG_WARNING, "%s; the page stays as it is", error->message);
	file->live = being_recorded;
	return NULL;
}
