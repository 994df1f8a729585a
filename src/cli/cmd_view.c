// tokay view: serves the viewer on loopback, and opens it in a browser.
#include <errno.h>
#include <signal.h>
#include <sys/utsname.h>

#include "analysis/extract.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/live_view.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "cli/query_options.h"
#include "cli/viewed_file.h"
#include "code/source_provider.h"
#include "formats/export.h"
#include "report/api/api.h"
#include "server/assets.h"
#include "server/browser.h"
#include "server/heap.h"
#include "server/routes.h"
#include "server/trust.h"

enum {
	OPTION_PORT = TK_FIRST_LONG_KEY,
	OPTION_NO_OPEN,
	OPTION_SOURCE_DIR,
	OPTION_SYMBOLS,
	OPTION_FIREFOX,
	OPTION_UNTIL_EOF,
};

static const struct argp_option options[] = {
	{"port", OPTION_PORT, "N", 0, "Listen on port N, instead of any free one"},
	{"no-open", OPTION_NO_OPEN, NULL, 0, "Only print the URL"},
	{"source-dir", OPTION_SOURCE_DIR, "DIR", 0, "Show the sources under DIR; may repeat"},
	{"symbols", OPTION_SYMBOLS, "DIR", 0,
	 "Look in DIR for binaries to disassemble; may repeat"},
	{"firefox", OPTION_FIREFOX, NULL, 0, "Open the profile in the Firefox Profiler instead"},
	{TK_UNTIL_EOF_OPTION, OPTION_UNTIL_EOF, NULL, OPTION_HIDDEN,
	 "Be the viewer of record --view"},
	{0},
};

extern const struct tk_exporter tk_export_firefox;

typedef TK_ARRAY(const char *) folders;

struct viewing {
	int64_t port;
	bool no_open;
	bool firefox;
	bool until_eof;
	folders source_dirs;
	folders symbol_dirs;
	struct tk_query query;

	struct tk_server *server;
	struct tk_viewed_file files[TK_API_MOST_FILES];
	struct tk_api_options served;
	struct tk_api *api;
	struct tk_heap_reserve reserve;
	struct tk_buffer firefox_profile;
};

static void tk_auto_viewing(struct viewing *viewing)
{
	tk_server_destroy(viewing->server);
	tk_api_destroy(viewing->api);
	for (size_t i = 0; i < TK_API_MOST_FILES; i++) {
		tk_source_provider_destroy(viewing->served.providers[i]);
		tk_viewed_file_release(&viewing->files[i]);
	}
	tk_buffer_release(&viewing->firefox_profile);
	tk_query_release(&viewing->query);
	free(viewing->source_dirs.items);
	free(viewing->symbol_dirs.items);
}

static struct tokay_error *add_folder(folders *list, const char *path)
{
	TK_AUTO(free) char *inside = tk_format("%s/.", path);
	if (!*path || access(inside, X_OK))
		return tk_error_os(*path ? errno : ENOENT, path, "cannot look in it");
	TK_PUSH(*list, path);
	return NULL;
}

static struct tokay_error *set_option(void *settings, const struct argp_option *option,
				      const char *value)
{
	struct viewing *viewing = settings;
	viewing->no_open |= option->key == OPTION_NO_OPEN;
	viewing->firefox |= option->key == OPTION_FIREFOX;
	viewing->until_eof |= option->key == OPTION_UNTIL_EOF;
	if (option->key == OPTION_PORT)
		return tk_parse_integer(value, 0, UINT16_MAX, &viewing->port);
	if (option->key == OPTION_SOURCE_DIR)
		return add_folder(&viewing->source_dirs, value);
	return option->key == OPTION_SYMBOLS ? add_folder(&viewing->symbol_dirs, value) : NULL;
}

static const struct tk_option_group own = {.options = options, .set = set_option};

// A query that is wrong is better refused here than in the page. When comparing, a function need be
// in only one of the files.
static struct tokay_error *check_query(const struct viewing *viewing, size_t files)
{
	const struct tk_query *query = &viewing->query;
	if (!query->threads && !query->value && !query->transforms.count)
		return NULL;
	TK_AUTO(error) struct tokay_error *error = NULL;
	while (files--) {
		TK_AUTO(result) struct tk_result *result = NULL;
		tk_error_destroy(error);
		error = tk_cli_query(viewing->files[files].profile, query, &result);
		if (!error)
			break;
	}
	return TK_TAKE(error);
}

static struct tk_source_provider *open_code(const struct viewing *viewing,
					    const struct tk_profile *profile)
{
	struct tk_source_options places = {.source_dirs = viewing->source_dirs.items,
					   .symbol_dirs = viewing->symbol_dirs.items,
					   .confined = !tk_is_own_recording(profile)};
	return tk_source_provider_create(profile, &places);
}

static bool refresh(void *context, struct tk_api *api)
{
	struct viewing *viewing = context;
	bool live = false;
	for (uint32_t i = 0; i < TK_API_MOST_FILES; i++) {
		struct tk_viewed_file *file = &viewing->files[i];
		TK_AUTO(profile) struct tk_profile *earlier = tk_viewed_file_refresh(file);
		live |= file->live;
		if (!earlier)
			continue;
		struct tk_source_provider *earlier_code = viewing->served.providers[i];
		viewing->served.providers[i] = open_code(viewing, file->profile);
		tk_api_replace(api, i, file->profile, viewing->served.providers[i]);
		tk_source_provider_destroy(earlier_code);
	}
	return live;
}

static struct tokay_error *start_viewer(struct viewing *viewing, const struct tk_invocation *call)
{
	viewing->reserve = tk_heap_reserve_for(viewing->files[0].profile);
	TK_TRY(check_query(viewing, call->operand_count));
	TK_PUSH(viewing->source_dirs, NULL);
	TK_PUSH(viewing->symbol_dirs, NULL);
	struct tk_api_options *served = &viewing->served;
	for (size_t i = 0; i < call->operand_count; i++) {
		served->profiles[i] = viewing->files[i].profile;
		served->names[i] = call->operands[i];
		served->providers[i] = open_code(viewing, served->profiles[i]);
		if (viewing->files[i].live)
			served->refresh = refresh;
	}
	served->refresh_context = viewing;
	served->version = TOKAY_VERSION;
	served->first_query = &viewing->query;
	viewing->api = tk_api_create(served);
	return tk_server_start(viewing->server, tk_route_viewer, viewing->api);
}

static struct tokay_error *start_firefox(struct viewing *viewing, const char *path)
{
	if (!viewing->query.states)
		viewing->query.states = TK_ALL_STATES;
	TK_AUTO(result) struct tk_result *result = NULL;
	TK_TRY(tk_cli_query(viewing->files[0].profile, &viewing->query, &result));
	TK_AUTO(profile)
	struct tk_profile *part = tk_result_is_whole(result) ? NULL : tk_result_extract(result);
	struct tk_export job = {part ? part : viewing->files[0].profile, tk_base_name(path), ""};
	TK_TRY(tk_export_firefox.write(&job, &viewing->firefox_profile));
	return tk_server_start(viewing->server, tk_route_firefox, &viewing->firefox_profile);
}

static struct tokay_error *announce(const struct viewing *viewing, struct tk_buffer *out)
{
	TK_AUTO(free)
	char *url = viewing->firefox ? tk_firefox_url(viewing->server)
				     : tk_strdup(tk_server_url(viewing->server));
	tk_buffer_printf(out, "%s\n", url);
	TK_TRY(tk_buffer_flush(out));

	unsigned port = tk_server_port(viewing->server);
	struct utsname machine;
	if (!tk_browser_is_available()) {
		tk_log(TK_LOG_NOTE,
		       "there is no display here. On your own machine, run this and open the URL:");
		tk_log(TK_LOG_NOTE, "  ssh -L %u:127.0.0.1:%u %s", port, port,
		       uname(&machine) ? "HOST" : machine.nodename);
	} else if (!viewing->no_open) {
		TK_AUTO(error) struct tokay_error *error = tk_browser_open(url);
		if (error)
			tk_log(TK_LOG_WARNING, "%s; open the URL yourself", error->message);
	}
	if (!viewing->until_eof)
		tk_log(TK_LOG_NOTE, "serving until Ctrl-C");
	return NULL;
}

static void wait_for_end(const struct viewing *viewing, const sigset_t *stop)
{
	if (!viewing->until_eof) {
		sigwait(stop, &(int){0});
		return;
	}
	pthread_sigmask(SIG_UNBLOCK, stop, NULL);
	for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
		continue;
}

static struct tokay_error *run(struct tk_invocation *call)
{
	TK_AUTO(viewing) struct viewing viewing = {0};
	TK_TRY(tk_apply_options(call, &own, &viewing));
	TK_TRY(tk_apply_options(call, &tk_query_options, &viewing.query));
	if (viewing.firefox && call->operand_count > 1)
		return tk_error_usage("--firefox opens one file; leave it out to compare two");
	if (!viewing.firefox && !tk_asset("index.html"))
		return tk_error("this tokay was built without Node, so it has no viewer; use "
				"--firefox, or run "
				"`./dev deps` and build it again");

	// The port is taken first, so that no one waits for a large file to hear that it is busy.
	TK_TRY(tk_server_create((uint16_t)viewing.port, &viewing.server));
	for (size_t i = 0; i < call->operand_count; i++) {
		viewing.files[i] = (struct tk_viewed_file){call->operands[i], &viewing.query};
		TK_TRY(tk_viewed_file_open(&viewing.files[i]));
	}
	// Reading a live file again is not worth a line on the terminal.
	tk_progress_forbid();

	// The server's thread inherits the mask, so these reach only wait_for_end().
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	TK_TRY(viewing.firefox ? start_firefox(&viewing, call->operands[0])
			       : start_viewer(&viewing, call));
	TK_TRY(announce(&viewing, call->out));
	tk_heap_warm(viewing.reserve);
	wait_for_end(&viewing, &stop);
	// A second Ctrl-C need not wait for the request that is being answered.
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	return NULL;
}

const struct tk_command tk_cmd_view = {
	.name = "view",
	.summary = "Explore a profile, or compare two, in a browser",
	.description = "Serves the viewer on loopback until Ctrl-C, and prints its URL, which "
		       "holds a secret "
		       "token. The query's options are the page's first state. If a file is still "
		       "being recorded, the page follows it.\n\n"
		       "Source files are shown if a recording that you made on this machine names "
		       "them. For any "
		       "other profile, only those under --source-dir are.",
	.operands = "FILE [FILE2]",
	.groups = {&own, &tk_query_options},
	.examples = {{"tokay view profile.tokay", "Open a recording"},
		     {"tokay view before.tokay after.tokay", "Compare two"},
		     {"tokay view perf.txt --source-dir ~/src/app", "An import, with its sources"}},
	.run = run,
};
