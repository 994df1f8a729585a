// Merges the runs of one side of a diff as they are loaded, and keeps a view of each.
#include "analysis/runs.h"

#include "profile/merge.h"

void tk_runs_release(struct tk_runs *runs)
{
	for (size_t run = 0; run < runs->each.count; run++) {
		tk_analysis_destroy(runs->each.items[run]);
		free(runs->views[run].threads.items);
	}
	free(runs->each.items);
	free(runs->views);
	free(runs->thread_ends.items);
	tk_analysis_destroy(runs->all);
	tk_profile_destroy(runs->profile);
	tk_merger_destroy(runs->merger);
}

struct tokay_error *tk_runs_add(struct tk_runs *runs, struct tk_profile *profile, const char *name)
{
	TK_AUTO(profile) struct tk_profile *added = profile;
	size_t earlier = runs->thread_ends.count;
	size_t threads = earlier ? runs->thread_ends.items[earlier - 1] : 0;
	TK_PUSH(runs->thread_ends, threads + profile->threads.count);
	// A single run is used as it is, without a copy.
	if (!earlier) {
		runs->profile = TK_TAKE(added);
		runs->first_name = name;
		return NULL;
	}
	if (earlier == 1) {
		TK_AUTO(profile) struct tk_profile *first = TK_TAKE(runs->profile);
		runs->merger = tk_merger_create();
		TK_TRY(tk_merger_add(runs->merger, first, runs->first_name));
	}
	return tk_error_in_file(tk_merger_add(runs->merger, added, name), name);
}

// The view shares everything but its list of threads with the profile.
static struct tk_profile view_of(const struct tk_profile *profile, size_t first, size_t end)
{
	struct tk_profile view = *profile;
	view.threads.items = TK_NEW(struct tk_thread, profile->threads.count);
	for (size_t thread = 0; thread < profile->threads.count; thread++) {
		view.threads.items[thread] = profile->threads.items[thread];
		if (thread >= first && thread < end)
			continue;
		view.threads.items[thread].samples = (struct tk_samples){0};
		view.threads.items[thread].stream_samples = (tk_stream_samples){0};
	}
	return view;
}

struct tokay_error *tk_runs_finish(struct tk_runs *runs)
{
	if (runs->merger) {
		TK_TRY(tk_merger_finish(runs->merger, &runs->profile));
		const size_t *ends = runs->thread_ends.items;
		runs->views = TK_NEW(struct tk_profile, runs->thread_ends.count);
		for (size_t run = 0; run < runs->thread_ends.count; run++) {
			runs->views[run] =
				view_of(runs->profile, run ? ends[run - 1] : 0, ends[run]);
			TK_PUSH(runs->each, tk_analysis_create(&runs->views[run]));
		}
	}
	runs->all = tk_analysis_create(runs->profile);
	return NULL;
}
