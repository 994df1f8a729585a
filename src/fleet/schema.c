// Makes the tables of a fleet, and checks them before use.
#include "fleet/schema.h"

#include <inttypes.h>

#include "base/log.h"
#include "fleet/rows.h"

#define LIBRARY(name) \
	name " String, " name "_path String, " name "_build_id String, " name "_kind UInt8"

enum {
	SCHEMA_VERSION = 1,
	FIRST_WITH_TTL = 1906,
	// Lets a pull that has found a recording still find its samples.
	GRACE_S = TK_DAY_S,
	NEVER_EXPIRES = -1,
};

// Every table starts with the column `pushed`. Rows are written by position, so no column may
// change without a new version. The table `schema` is how any version finds that out.
static const struct table {
	const char *name;
	const char *columns;
	const char *order;
	const char *shard_by;
	bool by_content; // Equal keys mean equal rows, of which one is enough.
	int granularity;
	int64_t outlives_s; // How much longer than `keep` its rows stay.
} tables[] = {
	{"frames",
	 "hash UInt64, function String, function_file String, function_line UInt32, "
	 "function_column UInt32, flags UInt32, distinction UInt64, " LIBRARY(
		 "library") ", " LIBRARY("binary") ", address UInt64, file String, line UInt32, "
						   "inline_depth UInt32, "
						   "category String, color String, category_kind "
						   "UInt8",
	 "hash", "hash", true, 256, TK_FLEET_REFRESH_S + GRACE_S},
	{"stacks", "hash UInt64, parent UInt64, frames Array(UInt64)", "hash", "hash", true, 256,
	 TK_FLEET_REFRESH_S + GRACE_S},
	{"lanes",
	 "hash UInt64, process String, thread String, pool String, main UInt8, state UInt8, "
	 "kind UInt64, value UInt8",
	 "hash", "hash", true, 256, TK_FLEET_REFRESH_S + GRACE_S},
	{"samples",
	 "period UInt32, push UInt64, time UInt32, lane UInt64, stack UInt64, amount Float64",
	 "period, push, time, lane, stack", "push", false, 4096, GRACE_S},
	{"recordings",
	 "id UInt64, push UInt64, start UInt32, duration_ns UInt64, host String, command String, "
	 "build_id String, tags Array(String), format String, total Float64, row_count UInt64, "
	 "step UInt32, kind UInt64, value_names Array(String), value_units Array(String), "
	 "value_ns Array(Float64), default_value UInt8, interval_ns UInt64, own_categories UInt8, "
	 "lost UInt64, "
	 "incomplete UInt8, warnings Array(String)",
	 "id", "id", false, 1024, 0},
	{"schema",
	 "revision UInt32, version UInt32, keep UInt32, shards UInt32, cluster_name String",
	 "revision", "revision", false, 1024, NEVER_EXPIRES},
};

// The latest row of the table `schema`. Zeroed, there is none.
struct schema {
	uint32_t revision;
	uint32_t version;
	uint32_t keep_s;
	uint32_t shards;
	struct tk_buffer cluster;
};

static void tk_auto_schema(struct schema *schema)
{
	tk_buffer_release(&schema->cluster);
}

static void take_schema(void *context, struct tk_cursor *row)
{
	struct schema *schema = context;
	schema->revision = tk_cursor_u32(row);
	schema->version = tk_cursor_u32(row);
	schema->keep_s = tk_cursor_u32(row);
	schema->shards = tk_cursor_u32(row);
	struct tk_cursor name = tk_cursor_take(row, tk_cursor_uleb(row));
	tk_buffer_put(&schema->cluster, name.at, tk_cursor_left(&name));
}

static struct tokay_error *read_schema(struct tk_fleet *fleet, struct schema *out)
{
	uint64_t exists;
	TK_TRY(tk_fleet_number(fleet, &exists, "count()",
			       "FROM system.tables WHERE database = '%s' AND name = 'schema'",
			       fleet->database));
	struct tk_select select = {"revision, version, keep, shards, cluster_name", NULL,
				   take_schema, out};
	if (exists)
		TK_TRY(tk_fleet_select(fleet, select,
				       "FROM `%s`.schema ORDER BY revision DESC LIMIT 1",
				       fleet->database));
	if (out->revision && out->version != SCHEMA_VERSION)
		return tk_fleet_error(
			fleet,
			"the database %s has schema version %u, and this tokay knows "
			"only version %d; upgrade tokay, or choose another --database",
			fleet->database, out->version, SCHEMA_VERSION);
	return NULL;
}

static struct tokay_error *ask_cluster(struct tk_fleet *fleet, const char *cluster,
				       const char *column, uint64_t *out)
{
	TK_AUTO(buffer) struct tk_buffer name = {0};
	tk_put_sql_text(&name, cluster);
	return tk_fleet_number(fleet, out, column, "FROM system.clusters WHERE cluster = %s",
			       tk_buffer_string(&name));
}

struct tokay_error *tk_fleet_open(struct tk_fleet *fleet)
{
	TK_TRY(tk_fleet_greet(fleet));
	TK_AUTO(schema) struct schema schema = {0};
	TK_TRY(read_schema(fleet, &schema));
	if (!schema.revision)
		return tk_fleet_error(fleet,
				      "there is no fleet in the database %s; run: tokay fleet init",
				      fleet->database);
	fleet->oldest_s = schema.keep_s ? fleet->now_s - TK_MIN(schema.keep_s, fleet->now_s) : 0;

	uint64_t shards = schema.shards;
	const char *cluster = tk_buffer_string(&schema.cluster);
	if (*cluster)
		TK_TRY(ask_cluster(fleet, cluster, "uniqExact(shard_num)", &shards));
	if (shards < schema.shards)
		return tk_fleet_error(
			fleet,
			"a shard is missing: the cluster %s had %u, and now has %" PRIu64
			"; if its data was moved, run tokay fleet init again",
			cluster, schema.shards, shards);
	return NULL;
}

// Where the tables go.
struct layout {
	const char *cluster; // NULL for one server.
	uint64_t shards;
	bool replicated;
	char *everywhere;  // " ON CLUSTER name", if the servers can pass statements on.
	const char *local; // The suffix of the tables that hold the rows.
};

static struct tokay_error *plan(struct tk_fleet *fleet, struct layout *layout)
{
	if (!layout->cluster)
		return NULL;
	if (strpbrk(layout->cluster, "`'\\{"))
		return tk_error_usage("'%s' cannot name a cluster", layout->cluster);
	uint64_t servers, has_keeper;
	TK_TRY(ask_cluster(fleet, layout->cluster, "uniqExact(shard_num)", &layout->shards));
	TK_TRY(ask_cluster(fleet, layout->cluster, "count()", &servers));
	TK_TRY(tk_fleet_number(
		fleet, &has_keeper, "count()",
		"FROM system.tables WHERE database = 'system' AND name = 'zookeeper'"));
	if (!servers)
		return tk_fleet_error(fleet, "there is no cluster '%s'; system.clusters lists them",
				      layout->cluster);
	layout->replicated = servers > layout->shards;
	if (layout->replicated && !has_keeper)
		return tk_fleet_error(fleet,
				      "the cluster %s has replicas, which need Keeper or ZooKeeper",
				      layout->cluster);
	layout->local = "_local";
	if (has_keeper)
		layout->everywhere = tk_format(" ON CLUSTER `%s`", layout->cluster);
	return NULL;
}

static const char *on_cluster(const struct layout *layout)
{
	return layout->everywhere ? layout->everywhere : "";
}

static struct tokay_error *create_table(struct tk_fleet *fleet, const struct layout *layout,
					const struct table *table)
{
	TK_AUTO(buffer) struct tk_buffer engine = {0};
	tk_buffer_printf(&engine, "%s%sMergeTree(", layout->replicated ? "Replicated" : "",
			 table->by_content ? "Replacing" : "");
	if (layout->replicated)
		tk_buffer_printf(&engine, "'/clickhouse/tables/{shard}/%s/%s', '{replica}'%s",
				 fleet->database, table->name, table->by_content ? ", " : "");
	tk_buffer_text(&engine, table->by_content ? "pushed)" : ") PARTITION BY toDate(pushed)");
	TK_TRY(tk_fleet_execute(
		fleet,
		"CREATE TABLE IF NOT EXISTS `%s`.%s%s%s (pushed DateTime, %s) ENGINE = %s "
		"ORDER BY (%s) SETTINGS index_granularity = %d",
		fleet->database, table->name, layout->local, on_cluster(layout), table->columns,
		tk_buffer_string(&engine), table->order, table->granularity));
	if (!layout->cluster)
		return NULL;
	return tk_fleet_execute(
		fleet,
		"CREATE TABLE IF NOT EXISTS `%s`.%s%s (pushed DateTime, %s) ENGINE = "
		"Distributed('%s', '%s', '%s_local', %s)",
		fleet->database, table->name, on_cluster(layout), table->columns, layout->cluster,
		fleet->database, table->name, table->shard_by);
}

static struct tokay_error *expire(struct tk_fleet *fleet, const struct layout *layout,
				  const struct table *table, int64_t keep_s)
{
	if (table->outlives_s == NEVER_EXPIRES)
		return NULL;
	TK_AUTO(free)
	char *alter = tk_format("ALTER TABLE `%s`.%s%s%s", fleet->database, table->name,
				layout->local, on_cluster(layout));
	int64_t life_s = keep_s + table->outlives_s;
	if (fleet->release < FIRST_WITH_TTL)
		return keep_s ? tk_fleet_execute(fleet,
						 "%s DELETE WHERE toUInt32(pushed) < %" PRId64,
						 alter, fleet->now_s - life_s)
			      : NULL;
	if (keep_s)
		return tk_fleet_execute(fleet, "%s MODIFY TTL pushed + INTERVAL %" PRId64 " SECOND",
					alter, life_s);
	uint64_t has_ttl;
	TK_TRY(tk_fleet_number(fleet, &has_ttl, "count()",
			       "FROM system.tables WHERE database = '%s' AND name = '%s%s' AND "
			       "engine_full LIKE '%% TTL %%'",
			       fleet->database, table->name, layout->local));
	return has_ttl ? tk_fleet_execute(fleet, "%s REMOVE TTL", alter) : NULL;
}

static struct tokay_error *write_schema(struct tk_fleet *fleet, const struct layout *layout,
					uint32_t revision, int64_t keep_s)
{
	TK_AUTO(buffer) struct tk_buffer row = {0};
	tk_row_u32(&row, fleet->now_s);
	tk_row_u32(&row, revision);
	tk_row_u32(&row, SCHEMA_VERSION);
	tk_row_u32(&row, (uint32_t)keep_s);
	tk_row_u32(&row, (uint32_t)layout->shards);
	tk_row_text(&row, layout->cluster ? layout->cluster : "");
	return tk_fleet_insert(fleet, "schema", &row);
}

// Without Keeper the servers of a cluster get their tables one by one.
static struct tokay_error *read_unless_partial(struct tk_fleet *fleet, struct schema *out,
					       bool *partial)
{
	TK_AUTO(error) struct tokay_error *error = read_schema(fleet, out);
	*partial = error && strstr(error->message, "There is no table");
	return *partial ? NULL : TK_TAKE(error);
}

static struct tokay_error *check_same_layout(struct tk_fleet *fleet, struct schema *schema,
					     const char *cluster)
{
	const char *known = tk_buffer_string(&schema->cluster);
	if (!schema->revision || !strcmp(known, cluster ? cluster : ""))
		return NULL;
	return tk_fleet_error(fleet,
			      "the database %s was made %s%s; do so again, or choose another "
			      "--database",
			      fleet->database, *known ? "with --cluster " : "without --cluster",
			      known);
}

static void tell(const struct tk_fleet *fleet, const struct layout *layout, int64_t keep_s)
{
	TK_AUTO(free)
	char *keep = keep_s ? tk_format("for %g days", (double)keep_s / TK_DAY_S)
			    : tk_strdup("forever, until --keep says otherwise");
	tk_log(TK_LOG_NOTE, "the database %s is ready, and keeps recordings %s", fleet->database,
	       keep);
	if (keep_s && fleet->release < FIRST_WITH_TTL)
		tk_log(TK_LOG_NOTE,
		       "this ClickHouse has no TTL, so only running init again frees the "
		       "space of what has expired");
	if (layout->cluster && !layout->everywhere)
		tk_log(TK_LOG_NOTE,
		       "the cluster has no Keeper, so give each server the same --keep");
}

static struct tokay_error *init(struct tk_fleet *fleet, const struct layout *layout, int64_t keep_s)
{
	bool partial;
	TK_AUTO(schema) struct schema before = {0}, schema = {0};
	TK_TRY(read_unless_partial(fleet, &before, &partial));
	TK_TRY(check_same_layout(fleet, &before, layout->cluster));
	TK_TRY(tk_fleet_execute(fleet, "CREATE DATABASE IF NOT EXISTS `%s`%s", fleet->database,
				on_cluster(layout)));
	for (size_t i = 0; i < TK_COUNT(tables); i++)
		TK_TRY(create_table(fleet, layout, &tables[i]));

	// A server that joins a cluster finds the schema only now.
	TK_TRY(read_unless_partial(fleet, &schema, &partial));
	keep_s = keep_s == TK_KEEP_AS_IT_IS ? schema.keep_s : keep_s;
	// Recordings expire before their samples do, so no pull finds one without them.
	if (!partial)
		TK_TRY(write_schema(fleet, layout, schema.revision + 1, keep_s));
	for (size_t i = TK_COUNT(tables); i--;)
		TK_TRY(expire(fleet, layout, &tables[i], keep_s));
	if (partial)
		tk_log(TK_LOG_WARNING,
		       "only this server has its tables, since the cluster has no Keeper; run the "
		       "same command with the --url of each other server");
	else
		tell(fleet, layout, keep_s);
	return NULL;
}

struct tokay_error *tk_fleet_init(struct tk_fleet *fleet, const struct tk_schema_options *options)
{
	TK_TRY(tk_fleet_greet(fleet));
	struct layout layout = {.cluster = options->cluster, .shards = 1, .local = ""};
	TK_TRY(plan(fleet, &layout));
	struct tokay_error *error = init(fleet, &layout, options->keep_s);
	free(layout.everywhere);
	return error;
}
