// Reads a JFR chunk's ActiveSetting events.
#include "formats/jfr/settings.h"

// The JDK spells a period "20 ms"; async-profiler gives a bare number.
static int64_t parse_period(const char *text)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
	char *unit;
	double amount = strtod(text, &unit);
	for (size_t i = 0; i < TK_COUNT(units); i++)
		if (!strcmp(unit + strspn(unit, " "), units[i].name) && amount > 0 &&
		    amount * units[i].ns < 1e15)
			return tk_import_ns(amount, units[i].ns);
	return 0;
}

void tk_jfr_settings_read(struct tk_jfr_settings *settings, struct tk_jfr_constants *constants,
			  struct tk_jfr_value event)
{
	uint32_t type = tk_map_get(&event.chunk->type_by_id,
				   (uint64_t)tk_jfr_integer(tk_jfr_get(event, "id")));
	if (type == TK_NONE)
		return;
	const char *subject = event.chunk->types.items[type].name;
	tk_string_id value = tk_jfr_text(constants, tk_jfr_get(event, "value"));
	const char *name =
		tk_string(constants->profile, tk_jfr_text(constants, tk_jfr_get(event, "name")));
	int64_t period = parse_period(tk_string(constants->profile, value));

	if (!strcmp(subject, "jdk.ActiveRecording") && !strcmp(name, "event")) {
		settings->async_profiler = true;
		settings->event = value;
	} else if (!strcmp(subject, "jdk.NativeMethodSample") && !strcmp(name, "period")) {
		settings->native_period_ns = period;
	} else if (strcmp(subject, "jdk.ExecutionSample") != 0) {
		return;
	} else if (!strcmp(name, "period")) {
		settings->execution_period_ns = period;
	} else if (!strcmp(name, "interval")) {
		settings->async_profiler = true;
		settings->interval = period;
	} else if (!strcmp(name, "wall")) {
		settings->wall_too = true;
		settings->wall_ns = period;
	}
}
