// tokay fleet: the commands that keep many machines' recordings in ClickHouse.
#include "cli/command.h"

extern const struct tk_command tk_cmd_fleet_init, tk_cmd_fleet_push, tk_cmd_fleet_list,
	tk_cmd_fleet_pull;

const struct tk_command tk_cmd_fleet = {
	.name = "fleet",
	.summary = "Keep many machines' recordings in ClickHouse, and sum them there",
	.description = "For continuous profiling, see tokay record --push. A few files need no "
		       "server: see tokay merge.",
	.subcommands =
		(const struct tk_command *const[]){&tk_cmd_fleet_init, &tk_cmd_fleet_push,
						   &tk_cmd_fleet_list, &tk_cmd_fleet_pull, NULL},
	.examples = {{"tokay fleet init --url http://localhost:8123 --keep 30d", "Make the tables"},
		     {"tokay fleet push *.tokay --tag release=1.4", "Store recordings"},
		     {"tokay fleet pull --tag release=1.4 --since 1d -o 1.4.tokay",
		      "A day of one release, as one recording"}},
};
