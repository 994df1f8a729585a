// The timeline's tracks: activity, states and markers, and the highlighted samples.
#include "analysis/timeline/activity.h"
#include "analysis/timeline/marks.h"
#include "base/base64.h"
#include "report/api/highlights.h"
#include "report/api/shapes.h"

enum {
	KEPT_STRIPS = 512,
	FULL = 255,
};

// Fields of a track's answer, ready to be sent again.
struct part {
	struct tk_buffer text;
	double scale;
};

struct track {
	struct tk_api *api;
	const struct tk_api_file *file;
	const tk_indexes *threads;
	struct tk_axis axis;
};

static void destroy_part(void *value)
{
	tk_buffer_release(&((struct part *)value)->text);
	free(value);
}

static bool is_all_zero(const double *loads, uint32_t width)
{
	for (uint32_t column = 0; column < width; column++)
		if (loads[column] > 0)
			return false;
	return true;
}

// Leaves the loads zero, for the next strip.
static void put_strip(struct tk_json *json, const char *key, double *loads, uint32_t width,
		      double scale)
{
	tk_json_text(json, key, "");
	if (is_all_zero(loads, width))
		return;
	TK_AUTO(free) uint8_t *bytes = TK_NEW(uint8_t, width);
	for (uint32_t column = 0; column < width; column++) {
		double height = TK_MIN(loads[column] * (FULL / scale) + 0.5, (double)FULL);
		bytes[column] = loads[column] > 0 ? TK_MAX((uint8_t)height, (uint8_t)1) : 0;
		loads[column] = 0;
	}
	json->out->size--; // Reopens the string.
	tk_put_base64(json->out, bytes, width);
	tk_buffer_byte(json->out, '"');
}

// One input of a track's layers. Category N is class `first + N` of the activity.
struct source {
	const struct tk_activity *activity; // May be NULL.
	uint32_t states;
	uint32_t first;
};

static void put_layers(struct tk_json *json, const char *key, const struct source *sources,
		       size_t count, uint32_t categories, uint32_t width, double scale)
{
	TK_AUTO(free) double *loads = TK_NEW(double, width);
	tk_json_array(json, key);
	for (uint32_t category = 0; category < categories; category++) {
		bool any = false;
		for (const struct source *source = sources; source < sources + count; source++)
			any |= source->activity &&
			       tk_activity_add_loads(source->activity, source->states,
						     source->first + category, loads);
		if (!any || is_all_zero(loads, width))
			continue;
		tk_json_object(json, NULL);
		tk_json_integer(json, "category", category);
		put_strip(json, "strip", loads, width, scale);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

// The number of busy CPUs that the track's height stands for. A timer's jitter can put one thread a
// little over 1, so up to 0.2 is not rounded up.
static double scale_of(const double *running, uint32_t width, size_t threads)
{
	double peak = 0;
	for (uint32_t column = 0; column < width; column++)
		peak = TK_MAX(peak, running[column]);
	return fmax(fmin(ceil(peak - 0.2), (double)threads), 1);
}

// Returns the scale.
static double put_activity(struct tk_json *json, struct track track)
{
	const struct tk_profile *profile = track.file->profile;
	uint32_t categories = (uint32_t)profile->categories.count, width = track.axis.width;
	TK_AUTO(activity)
	struct tk_activity *activity = tk_activity_create(track.axis, profile->stacks.category,
							  profile->default_category, categories);
	for (size_t i = 0; i < track.threads->count; i++)
		tk_activity_add_thread(activity, track.file->timeline, track.threads->items[i]);

	double scale = 1;
	TK_AUTO(free) double *loads = TK_NEW(double, width);
	tk_json_object(json, "states");
	for (enum tk_state state = TK_RUNNING; state <= TK_IDLE; state++) {
		for (uint32_t category = 0; category < categories; category++)
			tk_activity_add_loads(activity, 1U << state, category, loads);
		if (state == TK_RUNNING) {
			scale = scale_of(loads, width, track.threads->count);
			tk_activity_add_off_cpu(activity, loads);
		}
		put_strip(json, tk_state_names[state], loads, width, (double)track.threads->count);
	}
	tk_json_end_object(json);
	tk_json_number(json, "scale", scale);
	put_layers(json, "activity", &(struct source){activity, 1U << TK_RUNNING}, 1, categories,
		   width, scale);
	return scale;
}

static void put_marks(struct tk_json *json, const char *key, struct track track,
		      const struct tk_marks *marks)
{
	tk_json_array(json, key);
	for (const struct tk_mark *mark = marks->cells; mark < marks->cells + marks->count;
	     mark++) {
		if (!mark->count)
			continue;
		int64_t start = tk_axis_column(track.axis, mark->span.start_ns);
		int64_t end = (int64_t)ceil(tk_axis_position(track.axis, mark->span.end_ns));
		tk_json_object(json, NULL);
		tk_json_integer(json, "start", start);
		tk_json_integer(json, "end", TK_MAX(end, start + 1));
		tk_json_integer(json, "marker",
				tk_marker_number(track.file->markers, mark->longest));
		tk_json_integer(json, "count", mark->count);
		tk_json_integer(json, "category",
				tk_marker_at(track.file->profile, mark->longest)->category);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

static void put_markers(struct tk_json *json, struct track track)
{
	const struct tk_profile *profile = track.file->profile;
	TK_AUTO(marks) struct tk_marks marks = tk_marks_on(track.axis);
	TK_AUTO(marks) struct tk_marks janks = tk_marks_on(track.axis);
	for (size_t i = 0; i < track.threads->count; i++) {
		struct tk_marker_ref ref = {.thread = track.threads->items[i]};
		for (; ref.row < profile->threads.items[ref.thread].markers.count; ref.row++) {
			const struct tk_marker *marker = tk_marker_at(profile, ref);
			if (marker->start_ns > track.axis.end_ns)
				break;
			tk_marks_add(marker->kind == TK_MARKER_JANK ? &janks : &marks, marker, ref);
		}
	}
	put_marks(json, "marks", track, &marks);
	put_marks(json, "janks", track, &janks);
}

// Adds up the track's threads that belong to the selected node's group if `selectable`, and
// otherwise the rest. Also gives the states in which they belong to it. NULL if there is no such
// thread.
static struct tk_activity *highlighted_activity(struct track track,
						const struct tk_highlight_plan *plan,
						const struct tk_highlights *highlights,
						bool selectable, uint32_t *selected_states)
{
	struct tk_activity *activity = NULL;
	for (size_t i = 0; i < track.threads->count; i++) {
		uint32_t thread = track.threads->items[i];
		uint32_t states = tk_group_states(plan->view->result, highlights->group, thread) &
				  highlights->selection->states;
		if (!!states != selectable)
			continue;
		*selected_states |= states;
		if (!activity)
			activity = tk_activity_create(track.axis, highlights->class_of_stack,
						      TK_UNMATCHED,
						      TK_HIGHLIGHT_KINDS * highlights->categories);
		if (plan->by_spans)
			tk_activity_add_selected(activity, track.file->timeline,
						 highlights->selection, thread);
		else
			tk_activity_add_thread(activity, track.file->timeline, thread);
	}
	return activity;
}

static struct tokay_error *put_highlights(struct tk_json *json, struct track track,
					  struct tk_highlight_plan *plan, double scale)
{
	if (!plan->matches)
		tk_json_text(json, "matched", NULL);
	if (!plan->selects)
		tk_json_text(json, "selected", NULL);
	if (!plan->view)
		return NULL;

	const struct tk_highlights *highlights;
	TK_TRY(tk_highlights_find(plan, &highlights));
	uint32_t states = highlights->selection->states, selected_states = 0,
		 count = highlights->categories;
	TK_AUTO(activity)
	struct tk_activity *own =
		highlighted_activity(track, plan, highlights, true, &selected_states);
	TK_AUTO(activity)
	struct tk_activity *others =
		highlighted_activity(track, plan, highlights, false, &selected_states);
	const struct source matched[] = {
		{own, states, TK_MATCHED * count},
		{own, states, TK_SELECTED * count},
		{others, states, TK_MATCHED * count},
		{others, states, TK_SELECTED * count},
	};
	const struct source selected = {own, selected_states, TK_SELECTED * count};
	if (plan->matches)
		put_layers(json, "matched", matched, TK_COUNT(matched), count, track.axis.width,
			   scale);
	if (plan->selects)
		put_layers(json, "selected", &selected, 1, count, track.axis.width, scale);
	return NULL;
}

// The highlights change far more often than the rest, so the two are cached apart.
static struct tokay_error *put_track(struct tk_json *json, struct track track,
				     struct tk_highlight_plan *plan)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u %lld %lld %u", plan->request->file,
			 (long long)track.axis.start_ns, (long long)track.axis.end_ns,
			 track.axis.width);
	for (size_t i = 0; i < track.threads->count; i++)
		tk_buffer_printf(&key, ",%u", track.threads->items[i]);
	struct part *base = tk_cache_get(&track.api->strips, &key);
	if (!base) {
		base = TK_NEW(struct part, 1);
		struct tk_json fields = {.out = &base->text};
		base->scale = put_activity(&fields, track);
		put_markers(&fields, track);
		tk_cache_put(&track.api->strips, &key, base, destroy_part, KEPT_STRIPS);
	}

	tk_buffer_printf(&key, " %s", tk_buffer_string(&plan->key));
	struct part *highlighted = tk_cache_get(&track.api->strips, &key);
	if (!highlighted) {
		highlighted = TK_NEW(struct part, 1);
		struct tk_json fields = {.out = &highlighted->text, .needs_comma = true};
		struct tokay_error *error = put_highlights(&fields, track, plan, base->scale);
		if (error) {
			destroy_part(highlighted);
			return error;
		}
		tk_cache_put(&track.api->strips, &key, highlighted, destroy_part, KEPT_STRIPS);
	}
	tk_json_object(json, NULL);
	tk_buffer_put(json->out, base->text.data, base->text.size);
	tk_buffer_put(json->out, highlighted->text.data, highlighted->text.size);
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_tracks(struct tk_api *api, const struct tk_request *request,
				  struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	TK_AUTO(highlight_plan) struct tk_highlight_plan plan = {0};
	TK_TRY(tk_highlight_plan_make(api, request, &plan));
	tk_json_object(json, NULL);
	tk_json_array(json, "tracks");
	for (size_t i = 0; i < request->tracks.count; i++) {
		struct track track = {api, file, &request->tracks.items[i], request->axis};
		TK_TRY(tk_request_check_indexes(track.threads, file->profile->threads.count,
						"thread"));
		TK_TRY(put_track(json, track, &plan));
	}
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
