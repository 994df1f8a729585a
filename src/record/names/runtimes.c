// Names threads as their runtimes do, and tells the user when a runtime's frames cannot be read.
#include "record/names/runtimes.h"

#include <stdio.h>

#include "base/glob.h"
#include "base/text.h"
#include "record/model/tasks.h"
#include "runtimes/kinds.h"
#include "stacks/managed_frames.h"

static bool is_taken(const struct tk_recording *recording,
		     const struct tk_recorded_process *process, const char *name)
{
	tk_string_id id;
	bool known = tk_strings_find(&recording->profile->strings, name, &id);
	for (size_t i = 0; known && i < process->threads.count; i++)
		if (tk_thread_row(recording, process->threads.items[i])->name.i == id.i)
			return true;
	return false;
}

static const struct tk_long_thread_name *find_long_name(const char *name)
{
	const size_t cut = TK_COMM_BYTES - 1;
	for (unsigned i = 0; strlen(name) == cut && tk_runtime_kinds[i]; i++)
		for (const struct tk_long_thread_name *known =
			     tk_runtime_kinds[i]->long_thread_names;
		     known && known->name; known++)
			if (!strncmp(name, known->name, cut))
				return known;
	return NULL;
}

const char *tk_runtime_whole_name(const struct tk_recording *recording,
				  const struct tk_recorded_thread *thread, const char *name,
				  char room[64])
{
	const struct tk_long_thread_name *known = find_long_name(name);
	if (!known || !known->numbered)
		return known ? known->name : name;
	const char *own = tk_thread_name(recording, thread);
	if (!strncmp(own, known->name, strlen(known->name)))
		return own;
	unsigned number = 0;
	do
		snprintf(room, 64, "%s%u", known->name, number++);
	while (is_taken(recording, thread->process, room));
	return room;
}

void tk_warn_of_runtime(struct tk_recording *recording, const struct tk_recorded_process *process,
			const struct tk_runtime_kind *kind, const char *problem)
{
	tk_profile_warn(recording->profile,
			"%s in process %d has native frames, but no %s frames: %s", kind->name,
			process->pid, kind->language, problem);
}

void tk_warn_of_unread_languages(struct tk_profile *profile)
{
	static const struct {
		const char *language;
		const char *binaries[8];
	} interpreters[] = {
		{"Ruby", {"ruby", "ruby?.*", "libruby*"}},
		{"PHP", {"php", "php?", "php?.*", "php-fpm*", "php-cgi*", "libphp*"}},
		{"Lua",
		 {"lua", "lua5*", "luajit*", "liblua.*", "liblua5*", "liblua-5*", "libluajit*"}},
	};
	for (size_t i = 0; i < profile->libraries.rows.count; i++) {
		const struct tk_library *library = &profile->libraries.rows.items[i];
		const char *name = tk_base_name(tk_string(profile, library->name));
		for (size_t k = 0; !library->managed && k < TK_COUNT(interpreters); k++)
			for (const char *const *glob = interpreters[k].binaries; *glob; glob++)
				if (tk_glob_matches(*glob, name))
					tk_profile_warn(
						profile,
						"only native frames are shown for %s: its "
						"interpreter's functions, and not the program's",
						interpreters[k].language);
	}
}

void tk_apply_runtime_findings(struct tk_recording *recording, struct tk_recorded_thread *thread,
			       struct tk_binaries *binaries,
			       const struct tk_runtime_findings *findings)
{
	struct tk_profile *profile = recording->profile;
	struct tk_recorded_process *process = thread->process;
	if (findings->with_tasks)
		process->tasks.kind = findings->with_tasks;
	if (findings->thread_name) {
		tk_string_id name = tk_managed_name(profile, tk_binaries_names(binaries)->table,
						    findings->thread_name);
		if (name.i && name.i != tk_thread_row(recording, thread)->name.i)
			tk_thread_give_name(recording, thread, tk_string(profile, name));
	}
	if (process->warned_of_runtime || (!findings->warning && !findings->unsupported))
		return;
	process->warned_of_runtime = true;
	if (findings->warning)
		tk_profile_warn(profile, "%s%s", tk_process_name(recording, process),
				findings->warning);
	if (findings->unsupported)
		tk_warn_of_runtime(
			recording, process, findings->unsupported,
			tk_string(profile,
				  tk_managed_name(profile, tk_binaries_names(binaries)->table,
						  findings->problem)));
}
