// Joins profiles into one.
//
// Profiles are copied as they come, so that only one is open at a time. Their values are converted
// at the end, when the finest unit is known.
#include "profile/merge.h"

#include <math.h>

#include "profile/categories.h"
#include "profile/copy.h"

#define ABSENT (-1.0)

struct part {
	char *name;
	size_t first_thread;
	size_t end_thread;
	bool timeless;
	uint32_t default_value;
	double ns_per_unit[TK_MAX_VALUES]; // For each merged value; may be ABSENT.
};

struct tk_merger {
	struct tk_profile *whole;
	TK_ARRAY(struct part) parts;
};

struct tk_merger *tk_merger_create(void)
{
	struct tk_merger *merger = TK_NEW(struct tk_merger, 1);
	merger->whole = tk_profile_create();
	return merger;
}

void tk_merger_destroy(struct tk_merger *merger)
{
	if (!merger)
		return;
	tk_profile_destroy(merger->whole);
	for (size_t i = 0; i < merger->parts.count; i++)
		free(merger->parts.items[i].name);
	free(merger->parts.items);
	free(merger);
}

static uint32_t value_named(const struct tk_profile *profile, const char *name)
{
	for (uint32_t value = 0; value < profile->values.count; value++)
		if (!strcmp(tk_string(profile, profile->values.items[value].name), name))
			return value;
	return TK_NONE;
}

static bool is_clock_unit(const char *unit, double ns_per_unit)
{
	return ns_per_unit > 0 && strcmp(unit, "samples") != 0;
}

// A value of the same name but another kind, such as cycles beside nanoseconds, gets another name.
static uint32_t match_value(struct tk_profile *whole, const struct part *part,
			    const struct tk_profile *from, const struct tk_value *value)
{
	const char *unit = tk_string(from, value->unit);
	TK_AUTO(free) char *name = tk_strdup(tk_string(from, value->name));
	for (uint32_t row; (row = value_named(whole, name)) != TK_NONE;) {
		struct tk_value *known = &whole->values.items[row];
		const char *known_unit = tk_string(whole, known->unit);
		bool clocks = is_clock_unit(unit, value->ns_per_unit) &&
			      is_clock_unit(known_unit, known->ns_per_unit);
		if (part->ns_per_unit[row] == ABSENT && (clocks || !strcmp(unit, known_unit))) {
			if (value->ns_per_unit > 0 &&
			    (value->ns_per_unit < known->ns_per_unit || !known->ns_per_unit))
				*known = (struct tk_value){known->name, tk_intern(whole, unit),
							   value->ns_per_unit};
			return row;
		}
		TK_AUTO(free) char *taken = name;
		name = tk_format("%s:%s", taken, unit);
	}
	return tk_profile_add_value(whole, name, unit, value->ns_per_unit);
}

// The merged profile keeps a string only if every input has the same one.
static void agree_on(tk_string_id *whole, tk_string_id part, bool first)
{
	*whole = first || whole->i == part.i ? part : (tk_string_id){0};
}

static void merge_description(struct tk_copier *copier, const char *name, bool first)
{
	const struct tk_profile *from = copier->from;
	struct tk_profile *whole = copier->to;
	agree_on(&whole->command, tk_copy_string(copier, from->command), first);
	agree_on(&whole->host, tk_copy_string(copier, from->host), first);
	agree_on(&whole->user, tk_copy_string(copier, from->user), first);
	if (from->start_unix_ns &&
	    (!whole->start_unix_ns || from->start_unix_ns < whole->start_unix_ns))
		whole->start_unix_ns = from->start_unix_ns;
	whole->duration_ns = TK_MAX(whole->duration_ns, from->duration_ns);
	whole->interval_ns =
		first ? from->interval_ns : TK_MIN(whole->interval_ns, from->interval_ns);
	whole->timeless = from->timeless && (first || whole->timeless);
	whole->own_categories =
		tk_profile_has_own_categories(from) && (first || whole->own_categories);
	whole->incomplete |= from->incomplete;
	tk_quality_add(&whole->quality, &from->quality);
	for (size_t i = 0; i < from->warnings.count; i++)
		tk_profile_warn(whole, "%s: %s", name, tk_string(from, from->warnings.items[i]));
}

struct tokay_error *tk_merger_add(struct tk_merger *merger, const struct tk_profile *profile,
				  const char *name)
{
	struct tk_profile *whole = merger->whole;
	TK_AUTO(copier)
	struct tk_copier copier = {
		.from = profile, .to = whole, .flow_mask = (int64_t)merger->parts.count << 40};

	struct part part = {.first_thread = whole->threads.count, .timeless = profile->timeless};
	for (size_t value = 0; value < TK_MAX_VALUES; value++)
		part.ns_per_unit[value] = ABSENT;
	uint32_t values[TK_MAX_VALUES] = {0};
	for (uint32_t value = 0; value < profile->values.count; value++) {
		values[value] = match_value(whole, &part, profile, &profile->values.items[value]);
		if (values[value] == TK_NONE)
			return tk_error("the profiles have more than %d different values in all",
					TK_MAX_VALUES);
		part.ns_per_unit[values[value]] = profile->values.items[value].ns_per_unit;
	}
	part.default_value = values[profile->default_value];

	merge_description(&copier, name, !merger->parts.count);
	tk_copy_threads(&copier, values);
	part.end_thread = whole->threads.count;
	part.name = tk_strdup(name);
	TK_PUSH(merger->parts, part);
	return NULL;
}

// Sets a part's value `to` to its value `from`, times `factor`.
static void convert(struct tk_profile *whole, const struct part *part, uint32_t from, uint32_t to,
		    double factor)
{
	for (size_t i = part->first_thread; (from != to || factor != 1) && i < part->end_thread;
	     i++) {
		struct tk_samples *samples = &whole->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++)
			tk_samples_set_value(samples, row, to,
					     factor ? tk_sample_value(samples, row, from) * factor
						    : 0);
	}
}

// A part that has CPU or wall time but no count can still say how many samples that would be.
static void derive_samples(struct tk_profile *whole, struct part *part)
{
	uint32_t samples = value_named(whole, "samples"), own = part->default_value;
	const char *name = tk_string(whole, whole->values.items[own].name);
	if (samples == TK_NONE || part->ns_per_unit[samples] != ABSENT ||
	    part->ns_per_unit[own] <= 0 ||
	    (strcmp(name, "time") != 0 && strcmp(name, "cpu") != 0 && strcmp(name, "wall") != 0))
		return;
	double interval_ns = whole->values.items[samples].ns_per_unit;
	if (!interval_ns)
		return;
	convert(whole, part, own, samples, part->ns_per_unit[own] / interval_ns);
	part->ns_per_unit[samples] = interval_ns;
}

// The parts' own default if they agree, or else the value that most of them have.
static uint32_t choose_default_value(const struct tk_merger *merger)
{
	size_t best_score = 0, parts = merger->parts.count;
	uint32_t best = 0;
	for (uint32_t value = 0; value < merger->whole->values.count; value++) {
		size_t score = 0;
		for (const struct part *part = merger->parts.items;
		     part < merger->parts.items + parts; part++)
			score += (part->ns_per_unit[value] != ABSENT) * (parts + 1) +
				 (part->default_value == value);
		best = score > best_score ? value : best;
		best_score = TK_MAX(best_score, score);
	}
	return best;
}

static void settle_value(struct tk_merger *merger, uint32_t value)
{
	struct tk_profile *whole = merger->whole;
	struct tk_value *merged = &whole->values.items[value];
	const char *name = tk_string(whole, merged->name), *untimed = NULL;
	for (size_t i = 0; i < merger->parts.count; i++) {
		const struct part *part = &merger->parts.items[i];
		double own = part->ns_per_unit[value];
		convert(whole, part, value, value,
			own == ABSENT ? 0
			: own         ? own / merged->ns_per_unit
				      : 1);
		if (own == ABSENT && value == whole->default_value)
			tk_profile_warn(
				whole, "%s has no %s, so its threads count only with --value %s",
				part->name, name,
				tk_string(whole, whole->values.items[part->default_value].name));
		untimed = own ? untimed : part->name;
	}
	if (untimed && merged->ns_per_unit) {
		tk_profile_warn(whole,
				"%s does not say what time its %s stand for, so the merged profile "
				"has counts but no times",
				untimed, name);
		merged->ns_per_unit = 0;
	}
}

struct tokay_error *tk_merger_finish(struct tk_merger *merger, struct tk_profile **out)
{
	struct tk_profile *whole = merger->whole;
	for (size_t i = 0; i < merger->parts.count; i++) {
		derive_samples(whole, &merger->parts.items[i]);
		if (merger->parts.items[i].timeless && !whole->timeless)
			tk_profile_warn(whole,
					"%s has no timeline, so all its samples lie at its start",
					merger->parts.items[i].name);
	}
	whole->default_value = choose_default_value(merger);
	for (uint32_t value = 0; value < whole->values.count; value++)
		settle_value(merger, value);
	uint32_t samples = value_named(whole, "samples");
	if (samples != TK_NONE)
		whole->interval_ns = llround(fmin(whole->values.items[samples].ns_per_unit, 1e18));

	whole->format = tk_intern(whole, "tokay");
	TK_TRY(tk_profile_finish(whole));
	*out = TK_TAKE(merger->whole);
	return NULL;
}
