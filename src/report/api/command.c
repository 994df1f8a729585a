// The command line that prints what a view shows.
#include "analysis/selector.h"
#include "report/api/view.h"

struct option {
	const char *name;
	char *value;  // NULL for a switch.
	bool ordered; // A transform whose place among the others matters.
};

typedef TK_ARRAY(struct option) options;

static void tk_auto_options(options *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].value);
	free(list->items);
}

static void add_option(void *context, const char *name, const char *value)
{
	size_t index = (size_t)(tk_query_option(name) - tk_query_table);
	bool ordered = index < TK_TRANSFORM_KINDS && index != TK_DURING && index != TK_OUTSIDE;
	TK_PUSH(*(options *)context, {name, value ? tk_strdup(value) : NULL, ordered});
}

static bool same_option(const struct option *a, const struct option *b)
{
	return !strcmp(a->name, b->name) && (!a->value || !strcmp(a->value, b->value));
}

static bool same_transforms(const options *a, const options *b)
{
	for (size_t i = 0, k = 0;; i++, k++) {
		while (i < a->count && !a->items[i].ordered)
			i++;
		while (k < b->count && !b->items[k].ordered)
			k++;
		if (i == a->count || k == b->count)
			return i == a->count && k == b->count;
		if (!same_option(&a->items[i], &b->items[k]))
			return false;
	}
}

static bool has_option(const options *list, const struct option *option)
{
	for (size_t i = 0; i < list->count; i++)
		if (same_option(&list->items[i], option))
			return true;
	return false;
}

static void put_word(struct tk_buffer *line, const char *word)
{
	tk_buffer_byte(line, ' ');
	tk_put_shell_word(line, word);
}

// What the two sides share is given once, and the rest under --before and --after.
static struct tokay_error *put_sides(struct tk_buffer *line, const struct tk_query *before,
				     const struct tk_query *after)
{
	static const char *const flags[TK_SIDES] = {" --before", " --after"};
	TK_AUTO(options) options earlier = {0};
	TK_AUTO(options) options later = {0};
	tk_query_visit(before, add_option, &earlier);
	tk_query_visit(after, add_option, &later);
	const options *sides[TK_SIDES] = {&earlier, &later};
	bool shares_transforms = same_transforms(&earlier, &later);

	TK_AUTO(query) struct tk_query shared = {0};
	TK_AUTO(buffer) struct tk_buffer own = {0};
	for (int side = 0; side < TK_SIDES; side++) {
		for (size_t i = 0; i < sides[side]->count; i++) {
			const struct option *option = &sides[side]->items[i];
			if (option->ordered ? shares_transforms
					    : has_option(sides[!side], option)) {
				if (side == TK_AFTER)
					TK_TRY(tk_query_set(&shared, option->name, option->value));
				continue;
			}
			TK_AUTO(free)
			char *word = tk_format("%s%s%s", option->name, option->value ? "=" : "",
					       option->value ? option->value : "");
			tk_buffer_text(&own, flags[side]);
			put_word(&own, word);
		}
	}
	tk_query_put_flags(line, &shared);
	tk_buffer_put(line, own.data, own.size);
	return NULL;
}

static struct tokay_error *put_command(struct tk_buffer *line, const struct tk_api *api,
				       const struct tk_request *request)
{
	const struct tk_api_file *file = &api->files[request->file];
	struct tk_query query = request->query, before = request->before;
	query.no_demangle = before.no_demangle = api->first_query.no_demangle;
	query.short_names = before.short_names = api->first_query.short_names;
	if (request->compares) {
		tk_buffer_text(line, "tokay diff");
		put_word(line, api->files[request->before_file].name);
		put_word(line, file->name);
		tk_buffer_text(line, request->absolute ? " --tree --absolute" : " --tree");
		before.invert = query.invert;
		return put_sides(line, &before, &query);
	}
	bool of_waits = request->view && !strcmp(request->view, "waits");
	tk_buffer_text(line, of_waits        ? "tokay waits"
			     : request->wing ? "tokay butterfly"
					     : "tokay tree");
	put_word(line, file->name);
	if (request->wing) {
		TK_TRY(tk_api_check_function(api, request));
		TK_AUTO(buffer) struct tk_buffer selector = {0};
		tk_put_selector(&selector, file->profile, request->func);
		put_word(line, tk_buffer_string(&selector));
		query.invert = false;
	}
	tk_query_put_flags(line, &query);
	return NULL;
}

struct tokay_error *tk_api_command(struct tk_api *api, const struct tk_request *request,
				   struct tk_json *json)
{
	TK_AUTO(buffer) struct tk_buffer line = {0};
	TK_TRY(put_command(&line, api, request));
	tk_json_object(json, NULL);
	tk_json_text(json, "command", tk_buffer_string(&line));
	tk_json_end_object(json);
	return NULL;
}
