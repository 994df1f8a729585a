// Follows the title that a process writes over its arguments.
#include "record/sources/proc/title.h"

#include "base/trim.h"
#include "process/proc_files.h"
#include "record/model/tasks.h"

enum {
	LONGEST_TITLE = 256,
};

// The length of the whole words that both texts start with.
static size_t shared_words(const char *a, const char *b)
{
	size_t length = 0;
	for (size_t at = 0;; at++) {
		if ((!a[at] || a[at] == ' ') && (!b[at] || b[at] == ' '))
			length = at;
		if (!a[at] || a[at] != b[at])
			return length;
	}
}

void tk_process_poll_title(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_profile *profile = recording->profile;
	struct tk_process *row = tk_process_row(recording, process);
	char text[LONGEST_TITLE + 2] = "";
	if (!tk_read_process_file(process->pid, "cmdline", text, LONGEST_TITLE + 1))
		return;
	bool is_only_argument = !text[strlen(text) + 1];
	char *title = tk_trim(text);
	process->stale_command |= is_only_argument && tk_is_joined_command(title);
	// A title of one word, such as Node's process.title, can be told only from a bare name.
	bool is_new_word = is_only_argument && !strchr(title, '/') &&
			   strcmp(title, tk_string(profile, row->name)) != 0;
	if (!tk_is_process_title(title) && !is_new_word)
		return;
	// A title often ends in the current activity: "postgres: ann shop [local] UPDATE". Keep the
	// part that stays, if that is more than the program's name.
	size_t kept = shared_words(title, tk_string(profile, row->title));
	if (memchr(title, ' ', kept))
		title[kept] = '\0';
	row->title = tk_intern(profile, title);
}
