// Turns a filter into SQL.
#include "fleet/filter.h"

#include "fleet/rows.h"

void tk_fleet_filter_release(struct tk_fleet_filter *filter)
{
	free(filter->tags.items);
	free(filter->hosts.items);
}

static void put_test(struct tk_buffer *out, const char *before, const char *text, const char *after)
{
	tk_buffer_text(out, before);
	tk_put_sql_text(out, text);
	tk_buffer_text(out, after);
}

static void put_tag(struct tk_buffer *out, const char *tag)
{
	int key = (int)strcspn(tag, "=");
	bool negated = key && tag[key - 1] == '!';
	TK_AUTO(free) char *plain = tk_format("%.*s%s", key - negated, tag, tag + key);
	put_test(out, negated ? " AND NOT has(tags, " : " AND has(tags, ", plain, ")");
}

static void put_hosts(struct tk_buffer *out, const struct tk_fleet_filter *filter)
{
	bool any = false;
	for (size_t i = 0; i < filter->hosts.count; i++) {
		if (*filter->hosts.items[i] == '!')
			continue;
		put_test(out, any ? ", " : " AND host IN (", filter->hosts.items[i], "");
		any = true;
	}
	tk_buffer_text(out, any ? ")" : "");
	for (size_t i = 0; i < filter->hosts.count; i++)
		if (*filter->hosts.items[i] == '!')
			put_test(out, " AND host != ", filter->hosts.items[i] + 1, "");
}

char *tk_fleet_matching(const struct tk_fleet *fleet, const struct tk_fleet_filter *filter,
			const char *columns)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	tk_buffer_printf(&out,
			 "(SELECT id, %s FROM `%s`.recordings WHERE pushed >= toDateTime(%u) AND "
			 "start >= %u",
			 columns, fleet->database, fleet->oldest_s, filter->since_s);
	if (filter->until_s)
		tk_buffer_printf(&out, " AND start < %u", filter->until_s);
	for (size_t i = 0; i < filter->tags.count; i++)
		put_tag(&out, filter->tags.items[i]);
	put_hosts(&out, filter);
	if (filter->command && *filter->command)
		put_test(&out, " AND position(command, ", filter->command, ") > 0");
	if (filter->build_id && *filter->build_id)
		put_test(&out, " AND position(build_id, lower(", filter->build_id, ")) = 1");
	tk_buffer_text(&out, " LIMIT 1 BY id)");
	return tk_strdup(tk_buffer_string(&out));
}
