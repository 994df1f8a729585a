// Follows the title that a process writes over its arguments.
#include "record/sources/proc/title.h"

#include "base/trim.h"
#include "process/proc_files.h"
#include "record/model/events.h"
#include "record/model/tasks.h"

enum {
	LONGEST_TITLE = 256,
};

void tk_process_poll_title(struct tk_recording *recording, struct tk_recorded_process *process)
{
	char text[LONGEST_TITLE + 2] = "";
	if (!tk_read_process_file(process->pid, "cmdline", text, LONGEST_TITLE + 1))
		return;
	bool is_only_argument = !text[strlen(text) + 1];
	char *title = tk_trim(text);
	process->stale_command |= is_only_argument && tk_is_joined_command(title);
	// A title of one word, such as Node's process.title, can be told only from a bare name.
	bool is_new_word = is_only_argument && !strchr(title, '/') &&
			   strcmp(title, tk_process_name(recording, process)) != 0;
	if (tk_is_process_title(title) || is_new_word)
		tk_model_apply(recording, &(struct tk_event){TK_EVENT_TITLE, .process = process,
							     .title = {title}});
}
