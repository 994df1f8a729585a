// tokay merge: joins profiles of any formats into one recording.
#include "base/log.h"
#include "cli/destination.h"
#include "cli/progress.h"
#include "cli/warnings.h"
#include "formats/open.h"
#include "profile/merge.h"

static struct tokay_error *add_file(struct tk_merger *merger, const char *path)
{
	// So that --no-demangle and the user's category rules still mean something for the result.
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	tk_progress_step(TK_STEP_READ, path);
	TK_TRY(tk_open(path, &(struct tk_open_options){.as_stored = true}, &profile));
	tk_log(TK_LOG_VERBOSE, "read %s", path);
	const char *name = strcmp(path, "-") ? path : "standard input";
	return tk_error_in_file(tk_merger_add(merger, profile, name), name);
}

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(destination) struct tk_destination destination = {0};
	TK_TRY(tk_destination_open(call, &tk_recording_destination_options, &destination));
	TK_AUTO(merger) struct tk_merger *merger = tk_merger_create();
	for (char **path = call->operands; *path; path++)
		TK_TRY(add_file(merger, *path));

	TK_AUTO(profile) struct tk_profile *whole = NULL;
	TK_TRY(tk_merger_finish(merger, &whole));
	tk_cli_tell_warnings(whole, NULL);
	return tk_destination_write(&destination, whole, "", "");
}

const struct tk_command tk_cmd_merge = {
	.name = "merge",
	.summary = "Join profiles of any formats into one recording",
	.description =
		"Every thread stays a thread of its own, with all its states, and all the profiles "
		"start together. Samples taken at different rates are weighed by the time that "
		"they stand for.",
	.operands = "FILE...",
	.groups = {&tk_recording_destination_options},
	.examples = {{"tokay merge run-*.tokay -o all.tokay", "Many runs as one"},
		     {"tokay merge a.tokay b.pb.gz -o - | tokay top -",
		      "The heaviest functions of both"}},
	.run = run,
};
