// `tokay record --push`: its options, and what they set up.
#include "cli/fleet/continuous.h"

#include "base/units.h"

enum {
	OPTION_PUSH = TK_FIRST_LONG_KEY,
	OPTION_EVERY,

	USUAL_EVERY_S = 60,
	LEAST_EVERY_NS = 100000000,
};

struct settings {
	bool pushes;
	int64_t every_ns;
};

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct settings *settings = context;
	settings->pushes |= option->key == OPTION_PUSH;
	if (option->key == OPTION_EVERY)
		TK_TRY(tk_parse_time(value, &settings->every_ns));
	return settings->every_ns >= LEAST_EVERY_NS
		       ? NULL
		       : tk_error_usage("it must be at least 100ms; a bare number is ms");
}

const struct tk_option_group tk_continuous_options = {
	.title = "Continuous profiling (see tokay fleet)",
	.options =
		(const struct argp_option[]){
			{"push", OPTION_PUSH, NULL, 0,
			 "Push the recording in parts as it goes; keep no FILE unless -o is given"},
			{"every", OPTION_EVERY, "T", 0, "The length of a part (1m)"},
			{0},
		},
	.set = set_option,
};

static struct tokay_error *refuse_idle_options(const struct tk_invocation *call)
{
	for (size_t i = 0; i < call->options.count; i++) {
		const struct tk_given_option *given = &call->options.items[i];
		if (given->group == &tk_continuous_options || given->group == &tk_spool_options ||
		    given->group == &tk_label_options || given->group == &tk_server_options)
			return tk_error_usage("--%s needs --push", given->option->name);
	}
	return NULL;
}

static bool was_given(const struct tk_invocation *call, const char *name)
{
	for (size_t i = 0; i < call->options.count; i++)
		if (!strcmp(call->options.items[i].option->name, name))
			return true;
	return false;
}

struct tokay_error *tk_continuous_open(const struct tk_invocation *call,
				       struct tk_record_options *record, struct tk_continuous *out)
{
	struct settings settings = {.every_ns = USUAL_EVERY_S * TK_NS_PER_S};
	TK_TRY(tk_apply_options(call, &tk_continuous_options, &settings));
	if (!settings.pushes)
		return refuse_idle_options(call);
	static const char *const need_a_file[] = {"open", "keep-last", "max-size", "save-on"};
	for (size_t i = 0; !was_given(call, "output") && i < TK_COUNT(need_a_file); i++)
		if (was_given(call, need_a_file[i]))
			return tk_error_usage("--%s needs a file, and --push keeps none without -o",
					      need_a_file[i]);
	TK_TRY(tk_apply_options(call, &tk_label_options, &out->push));
	TK_TRY(tk_cli_fleet(call, &out->fleet));
	TK_TRY(tk_cli_spool(call, out->fleet, &out->spool));
	out->pusher = tk_pusher_create(out->fleet, out->spool, &out->push);

	record->output = was_given(call, "output") ? record->output : NULL;
	record->flight.every_ns = settings.every_ns;
	record->flight.on_part = tk_pusher_add;
	record->flight.context = out->pusher;
	return NULL;
}

void tk_continuous_release(struct tk_continuous *continuous)
{
	tk_pusher_destroy(continuous->pusher);
	tk_spool_destroy(continuous->spool);
	tk_fleet_destroy(continuous->fleet);
	free(continuous->push.tags.items);
	*continuous = (struct tk_continuous){0};
}
