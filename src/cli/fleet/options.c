// The options that name a server, label recordings, choose among them, and spool them.
#include "cli/fleet/options.h"

#include <errno.h>
#include <stdio.h>

#include "base/units.h"
#include "cli/fleet/moment.h"

enum {
	OPTION_URL = TK_FIRST_LONG_KEY,
	OPTION_DATABASE,
	OPTION_PASSWORD_FILE,
	OPTION_CA_FILE,
	OPTION_TIMEOUT,
	OPTION_TAG,
	OPTION_HOST,
	OPTION_STEP,
	OPTION_COMMAND,
	OPTION_BUILD_ID,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_SPOOL,
	OPTION_SPOOL_SIZE,

	USUAL_TIMEOUT_S = 300,
	USUAL_SPOOL_BYTES = 256 << 20,
};

struct server_settings {
	struct tk_fleet_options fleet;
	const char *password_file;
};

static struct tokay_error *set_server(void *context, const struct argp_option *option,
				      const char *value)
{
	struct server_settings *settings = context;
	struct tk_http_options *http = &settings->fleet.http;
	switch (option->key) {
	case OPTION_URL:
		http->url = value;
		return NULL;
	case OPTION_DATABASE:
		settings->fleet.database = value;
		return NULL;
	case OPTION_PASSWORD_FILE:
		settings->password_file = value;
		return NULL;
	case OPTION_CA_FILE:
		http->ca_file = value;
		return NULL;
	default:
		TK_TRY(tk_parse_time(value, &http->timeout_ns));
		return http->timeout_ns ? NULL : tk_error_usage("it must be more than 0");
	}
}

const struct tk_option_group tk_server_options = {
	.title = "The fleet's server",
	.options =
		(const struct argp_option[]){
			{"url", OPTION_URL, "URL", 0,
			 "ClickHouse's HTTP interface, as https://USER@HOST:8443 "
			 "(TOKAY_FLEET_URL)"},
			{"database", OPTION_DATABASE, "NAME", 0,
			 "The fleet's database (TOKAY_FLEET_DATABASE, or tokay)"},
			{"password-file", OPTION_PASSWORD_FILE, "FILE", 0,
			 "Has the password on its first line (TOKAY_FLEET_PASSWORD_FILE); or set "
			 "TOKAY_FLEET_PASSWORD"},
			{"ca-file", OPTION_CA_FILE, "FILE", 0,
			 "Trust these authorities, not the system's (TOKAY_FLEET_CA_FILE)"},
			{"timeout", OPTION_TIMEOUT, "T", 0, "Give up on a request after T (5m)"},
			{0},
		},
	.set = set_server,
};

static const char *variable(const char *name, const char *otherwise)
{
	const char *value = getenv(name);
	return value && *value ? value : otherwise;
}

static struct tokay_error *read_password(const char *path, char **out)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return tk_error_os(errno, path, "cannot open the password's file");
	size_t capacity = 0;
	ssize_t size = getline(out, &capacity, file);
	int code = ferror(file) ? errno : 0;
	fclose(file);
	if (size < 0)
		return code ? tk_error_os(code, path, "cannot read the password")
			    : tk_error("%s: the password's file is empty", path);
	(*out)[strcspn(*out, "\r\n")] = 0;
	return NULL;
}

struct tokay_error *tk_cli_fleet(const struct tk_invocation *call, struct tk_fleet **out)
{
	struct server_settings settings = {
		.fleet.http = {.url = variable("TOKAY_FLEET_URL", NULL),
			       .password = variable("TOKAY_FLEET_PASSWORD", NULL),
			       .ca_file = variable("TOKAY_FLEET_CA_FILE", NULL),
			       .timeout_ns = USUAL_TIMEOUT_S * TK_NS_PER_S},
		.fleet.database = variable("TOKAY_FLEET_DATABASE", "tokay"),
		.password_file = variable("TOKAY_FLEET_PASSWORD_FILE", NULL),
	};
	TK_TRY(tk_apply_options(call, &tk_server_options, &settings));
	if (!settings.fleet.http.url)
		return tk_error_usage("say where ClickHouse is: --url http://HOST:8123, or set "
				      "TOKAY_FLEET_URL");
	TK_AUTO(free) char *password = NULL;
	if (settings.password_file) {
		TK_TRY(read_password(settings.password_file, &password));
		settings.fleet.http.password = password;
	}
	return tk_fleet_create(&settings.fleet, out);
}

static struct tokay_error *check_tag(const char *tag, bool may_negate)
{
	const char *equals = strchr(tag, '=');
	bool negated = equals && equals > tag && equals[-1] == '!';
	if (!equals || equals == tag + negated || (negated && !may_negate))
		return tk_error_usage("'%s' is not KEY=VALUE%s", tag,
				      may_negate ? " or KEY!=VALUE" : "");
	return NULL;
}

static struct tokay_error *set_label(void *context, const struct argp_option *option,
				     const char *value)
{
	struct tk_push_options *options = context;
	if (option->key == OPTION_STEP)
		return tk_parse_seconds(value, &options->step_s);
	if (option->key == OPTION_HOST) {
		options->host = value;
		return *value && *value != '!' ? NULL
					       : tk_error_usage("'%s' cannot name a host", value);
	}
	TK_PUSH(options->tags, value);
	return check_tag(value, false);
}

const struct tk_option_group tk_label_options = {
	.title = "What is pushed",
	.options =
		(const struct argp_option[]){
			{"tag", OPTION_TAG, "KEY=VALUE", 0, "Store this with it. May repeat"},
			{"host", OPTION_HOST, "NAME", 0,
			 "Its host, if not the one that it names, or else this machine"},
			{"step", OPTION_STEP, "T", 0, "Keep time in slices of T (10s)"},
			{0},
		},
	.set = set_label,
};

static struct tokay_error *set_filter(void *context, const struct argp_option *option,
				      const char *value)
{
	struct tk_fleet_filter *filter = context;
	switch (option->key) {
	case OPTION_TAG:
		TK_PUSH(filter->tags, value);
		return check_tag(value, true);
	case OPTION_HOST:
		TK_PUSH(filter->hosts, value);
		return NULL;
	case OPTION_COMMAND:
		filter->command = value;
		return NULL;
	case OPTION_BUILD_ID:
		filter->build_id = value;
		return NULL;
	case OPTION_SINCE:
		return tk_parse_moment(value, &filter->since_s);
	default:
		return tk_parse_moment(value, &filter->until_s);
	}
}

const struct tk_option_group tk_filter_options = {
	.title = "Which recordings",
	.options =
		(const struct argp_option[]){
			{"tag", OPTION_TAG, "KEY=VALUE", 0,
			 "Those with this tag, or as KEY!=VALUE without. May repeat; all must "
			 "hold"},
			{"host", OPTION_HOST, "NAME", 0,
			 "Those of this host, or as !NAME of any other. May repeat"},
			{"command", OPTION_COMMAND, "TEXT", 0,
			 "Those whose command has TEXT in it"},
			{"build-id", OPTION_BUILD_ID, "ID", 0,
			 "Those of the program whose build id starts so"},
			{"since", OPTION_SINCE, "T", 0,
			 "Those that start at T or later: 2026-03-01, '2026-03-01 14:30' in local "
			 "time, or 2h for that long ago"},
			{"until", OPTION_UNTIL, "T", 0, "Those that start before T"},
			{0},
		},
	.set = set_filter,
};

static struct tokay_error *set_spool(void *context, const struct argp_option *option,
				     const char *value)
{
	struct tk_spool_options *options = context;
	if (option->key == OPTION_SPOOL_SIZE)
		return tk_parse_size(value, &options->max_bytes);
	options->folder = value;
	return NULL;
}

static const struct argp_option spool_options[] = {
	{"spool-size", OPTION_SPOOL_SIZE, "BYTES", 0, "Past this, drop the spool's oldest (256M)"},
	{"spool", OPTION_SPOOL, "DIR", 0,
	 "Where parts wait for the server (~/.local/state/tokay/spool)"},
	{0},
};
const struct tk_option_group tk_spool_options = {
	.title = "The spool", .options = spool_options, .set = set_spool};
const struct tk_option_group tk_spool_folder_option = {.options = spool_options + 1,
						       .set = set_spool};

struct tokay_error *tk_cli_spool(const struct tk_invocation *call, struct tk_fleet *fleet,
				 struct tk_spool **out)
{
	struct tk_spool_options options = {.max_bytes = USUAL_SPOOL_BYTES};
	TK_TRY(tk_apply_options(call, &tk_spool_options, &options));
	TK_TRY(tk_apply_options(call, &tk_spool_folder_option, &options));
	return tk_spool_create(fleet, &options, out);
}
