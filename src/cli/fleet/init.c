// tokay fleet init
#include "cli/fleet/moment.h"
#include "cli/fleet/options.h"
#include "fleet/schema.h"

enum {
	OPTION_CLUSTER = TK_FIRST_LONG_KEY,
	OPTION_KEEP,
};

static struct tokay_error *set_option(void *context, const struct argp_option *option,
				      const char *value)
{
	struct tk_schema_options *options = context;
	if (option->key == OPTION_CLUSTER) {
		options->cluster = value;
		return NULL;
	}
	uint32_t keep_s = TK_KEEP_FOREVER;
	if (strcmp(value, "forever") != 0)
		TK_TRY(tk_parse_seconds(value, &keep_s));
	options->keep_s = keep_s;
	return NULL;
}

static const struct tk_option_group own_options = {
	.options =
		(const struct argp_option[]){
			{"cluster", OPTION_CLUSTER, "NAME", 0,
			 "Spread the tables over the shards of this cluster"},
			{"keep", OPTION_KEEP, "T", 0,
			 "How long a recording stays after its push: 30d, or forever (at first)"},
			{0},
		},
	.set = set_option,
};

static struct tokay_error *run(struct tk_invocation *call)
{
	struct tk_schema_options options = {.keep_s = TK_KEEP_AS_IT_IS};
	TK_TRY(tk_apply_options(call, &own_options, &options));
	TK_AUTO(fleet) struct tk_fleet *fleet = NULL;
	TK_TRY(tk_cli_fleet(call, &fleet));
	return tk_fleet_init(fleet, &options);
}

const struct tk_command tk_cmd_fleet_init = {
	.name = "fleet init",
	.summary = "Make the tables, or change how long recordings stay",
	.description =
		"It is safe to run again. A cluster that has no Keeper or ZooKeeper needs it "
		"run once with each server's --url.",
	.groups = {&own_options, &tk_server_options},
	.examples = {{"tokay fleet init --url http://localhost:8123 --keep 30d", "One server"},
		     {"tokay fleet init --cluster profiles --keep 90d", "Distributed tables"}},
	.run = run,
};
