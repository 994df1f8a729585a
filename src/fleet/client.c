// Runs statements on a ClickHouse server.
//
// A status of 200 proves nothing: a query that fails after its first rows ends in the text of the
// exception, or is cut off. So every row is asked to end in a byte that no such text ends in.
#include "fleet/client.h"

#include <ctype.h>

#include "base/log.h"
#include "fleet/rows.h"

#define BOUNDARY "tokay-b7e151628aed2a6abf7158809cf4f3c7"
#define EXCEPTION "DB::Exception: "
#define FORMATTED(format)                                   \
	({                                                  \
		va_list args;                               \
		va_start(args, format);                     \
		char *formatted = tk_vformat(format, args); \
		va_end(args);                               \
		formatted;                                  \
	})

// Whatever the user's profile says, an answer is whole or an error.
#define STRICTNESS                                                                        \
	"wait_end_of_query=1&skip_unavailable_shards=0&insert_distributed_sync=1"         \
	"&read_overflow_mode=throw&group_by_overflow_mode=throw&sort_overflow_mode=throw" \
	"&result_overflow_mode=throw&timeout_overflow_mode=throw&set_overflow_mode=throw" \
	"&transfer_overflow_mode=throw&extremes=0"

enum {
	ROW_END = 1,
	FIRST_WITH_ASYNC_INSERTS = 2111,
	// ClickHouse keeps its own report within this.
	LONGEST_EXCEPTION_BYTES = 16 << 10,
	LONGEST_MESSAGE_BYTES = 600,
};

struct tokay_error *tk_fleet_create(const struct tk_fleet_options *options, struct tk_fleet **out)
{
	for (const char *at = options->database; *at || at == options->database; at++)
		if (!isalpha((uint8_t)*at) && *at != '_' &&
		    !(isdigit((uint8_t)*at) && at > options->database))
			return tk_error_usage(
				"'%s' cannot name a database: use letters, digits and "
				"underscores",
				options->database);
	TK_AUTO(fleet) struct tk_fleet *fleet = TK_NEW(struct tk_fleet, 1);
	fleet->database = tk_strdup(options->database);
	TK_TRY(tk_http_create(&options->http, &fleet->http));
	*out = TK_TAKE(fleet);
	return NULL;
}

void tk_fleet_destroy(struct tk_fleet *fleet)
{
	if (!fleet)
		return;
	tk_http_destroy(fleet->http);
	free(fleet->database);
	free(fleet);
}

struct tokay_error *tk_fleet_error(const struct tk_fleet *fleet, const char *format, ...)
{
	TK_AUTO(free) char *message = FORMATTED(format);
	return tk_error("%s: %s", tk_http_name(fleet->http), message);
}

// The exception that the answer ends in, as one line; NULL if there is none.
static char *find_exception(const struct tk_fleet *fleet, struct tk_buffer *answer)
{
	const char *text = tk_buffer_string(answer);
	size_t start = answer->size;
	while (start && answer->size - start < LONGEST_EXCEPTION_BYTES &&
	       (uint8_t)text[start - 1] > ROW_END)
		start--;
	const char *found = strstr(text + start, EXCEPTION);
	if (!found)
		found = strstr(text + start, "DB::NetException: ");
	if (!found)
		return NULL;
	char *line = tk_strdup(strchr(found, ' ') + 1), *end = line;
	tk_http_hide_password(fleet->http, line);
	static const char *const endings[] = {", e.what() =", " (version ", "Stack trace"};
	for (size_t i = 0; i < TK_COUNT(endings); i++)
		if ((end = strstr(line, endings[i])))
			*end = 0;
	end = line;
	for (const char *at = line; *at && end - line < LONGEST_MESSAGE_BYTES; at++)
		if (!isspace((uint8_t)*at) || (at[1] && !isspace((uint8_t)at[1])))
			*end++ = isspace((uint8_t)*at) ? ' ' : *at;
	*end = 0;
	return line;
}

static struct tokay_error *explain(struct tk_fleet *fleet, struct tk_buffer *answer, long status)
{
	TK_AUTO(free) char *exception = find_exception(fleet, answer);
	static const char *const refusals[] = {"Wrong password", "Password required",
					       "Unknown user", "Authentication failed"};
	bool refused = status == 401;
	for (size_t i = 0; exception && i < TK_COUNT(refusals); i++)
		refused |= strstr(exception, refusals[i]) && !strstr(exception, "Received from");
	if (refused)
		return tk_fleet_error(fleet, "the user or password is wrong; the user goes in the "
					     "URL, as USER@HOST, and the password in "
					     "TOKAY_FLEET_PASSWORD or --password-file");
	// The second is what a connection to a shard that has since died gives.
	if (exception && (strstr(exception, "All connection tries failed") ||
			  strstr(exception, "Attempt to read after eof")))
		return tk_fleet_error(fleet, "a shard is missing: %s", exception);
	if (exception)
		return tk_fleet_error(fleet, "ClickHouse says: %s", exception);
	return tk_fleet_error(fleet,
			      "the answer (HTTP status %ld) is not ClickHouse's; its HTTP "
			      "interface is usually on port 8123, or 8443 with https",
			      status);
}

// `sql` may be NULL, if the body is the statement.
static struct tokay_error *post(struct tk_fleet *fleet, const char *sql,
				struct tk_client_request request, struct tk_buffer *answer)
{
	TK_AUTO(buffer) struct tk_buffer parameters = {0};
	if (sql)
		tk_http_put_parameter(fleet->http, &parameters, "query", sql);
	tk_buffer_printf(&parameters, "%s%s%s", request.parameters, STRICTNESS,
			 fleet->release >= FIRST_WITH_ASYNC_INSERTS ? "&wait_for_async_insert=1"
								    : "");
	request.parameters = tk_buffer_string(&parameters);

	long status = 0;
	TK_AUTO(error)
	struct tokay_error *error = tk_http_post(fleet->http, request, answer, &status);
	TK_AUTO(free) char *exception = find_exception(fleet, answer);
	if (error && !exception)
		return tk_fleet_error(fleet, "%s", error->message);
	return exception || status != 200 ? explain(fleet, answer, status) : NULL;
}

static struct tk_client_request plain(const struct tk_buffer *body)
{
	return (struct tk_client_request){"", "application/octet-stream", body};
}

struct tokay_error *tk_fleet_execute(struct tk_fleet *fleet, const char *format, ...)
{
	TK_AUTO(free) char *sql = FORMATTED(format);
	tk_log(TK_LOG_VERBOSE, "%s", sql);
	TK_AUTO(buffer) struct tk_buffer answer = {0};
	return post(fleet, NULL, plain(&(struct tk_buffer){sql, strlen(sql)}), &answer);
}

struct tokay_error *tk_fleet_insert(struct tk_fleet *fleet, const char *table,
				    const struct tk_buffer *rows)
{
	if (!rows->size)
		return NULL;
	TK_AUTO(free)
	char *sql = tk_format("INSERT INTO `%s`.%s FORMAT RowBinary", fleet->database, table);
	tk_log(TK_LOG_VERBOSE, "%s: %zu bytes", sql, rows->size);
	TK_AUTO(buffer) struct tk_buffer answer = {0};
	TK_TRY(post(fleet, sql, plain(rows), &answer));
	return answer.size ? explain(fleet, &answer, 200) : NULL;
}

static struct tokay_error *ask(struct tk_fleet *fleet, char *sql, const tk_keys *keys,
			       struct tk_buffer *answer)
{
	if (!keys)
		return post(fleet, NULL, plain(&(struct tk_buffer){sql, strlen(sql)}), answer);
	TK_AUTO(buffer) struct tk_buffer form = {0};
	tk_buffer_text(&form, "--" BOUNDARY "\r\nContent-Disposition: form-data; name=\"keys\"; "
			      "filename=\"keys\"\r\n\r\n");
	tk_buffer_put(&form, keys->items, keys->count * sizeof(uint64_t));
	tk_buffer_text(&form, "\r\n--" BOUNDARY "--\r\n");
	struct tk_client_request request = {"keys_format=RowBinary&keys_structure=key%20UInt64&",
					    "multipart/form-data; boundary=" BOUNDARY, &form};
	return post(fleet, sql, request, answer);
}

struct tokay_error *tk_fleet_select(struct tk_fleet *fleet, struct tk_select select,
				    const char *format, ...)
{
	if (select.keys && !select.keys->count)
		return NULL;
	TK_AUTO(free) char *rest = FORMATTED(format);
	TK_AUTO(free)
	char *sql = tk_format("SELECT %s, materialize(%d) %s FORMAT RowBinary", select.columns,
			      ROW_END, rest);
	tk_log(TK_LOG_VERBOSE, "%s", sql);
	TK_AUTO(buffer) struct tk_buffer answer = {0};
	TK_TRY(ask(fleet, sql, select.keys, &answer));
	for (struct tk_cursor in = tk_cursor_over(answer.data, answer.size); tk_cursor_left(&in);) {
		select.read(select.context, &in);
		if (tk_cursor_u8(&in) != ROW_END)
			return explain(fleet, &answer, 200);
	}
	return NULL;
}

static void read_number(void *out, struct tk_cursor *row)
{
	*(uint64_t *)out = tk_cursor_u64(row);
}

struct tokay_error *tk_fleet_number(struct tk_fleet *fleet, uint64_t *out, const char *column,
				    const char *format, ...)
{
	TK_AUTO(free) char *rest = FORMATTED(format);
	*out = 0;
	return tk_fleet_select(fleet, (struct tk_select){column, NULL, read_number, out}, "%s",
			       rest);
}

static void read_greeting(void *context, struct tk_cursor *row)
{
	struct tk_fleet *fleet = context;
	uint32_t major = tk_cursor_u32(row);
	fleet->release = 100 * major + tk_cursor_u32(row);
	fleet->now_s = tk_cursor_u32(row);
}

struct tokay_error *tk_fleet_greet(struct tk_fleet *fleet)
{
	struct tk_select select = {
		.columns = "toUInt32(splitByChar('.', version())[1]), "
			   "toUInt32(splitByChar('.', version())[2]), toUInt32(now())",
		.read = read_greeting,
		.context = fleet};
	fleet->release = 0;
	TK_TRY(tk_fleet_select(fleet, select, "FROM system.one"));
	TK_AUTO(buffer) struct tk_buffer nothing = {0};
	return fleet->release ? NULL : explain(fleet, &nothing, 200);
}
