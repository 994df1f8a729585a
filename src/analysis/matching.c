// Matches functions in rounds, from the strictest likeness to the loosest. Each round groups the
// functions still unmatched, and a group with members on both sides becomes one function.
#include "analysis/matching.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"

enum round {
	SAME_PLACE,
	SAME_FILE,
	SAME_LIBRARY,
	SAME_STEM,
	ROUNDS,
};

struct library {
	uint64_t key; // 0 if the other profile lacks it: a program is often renamed to compare it.
	bool rebuilt; // Its addresses mean something else in the other profile.
};

struct matcher {
	struct tk_matching *out;
	struct library *libraries[TK_SIDES];
	bool *matched[TK_SIDES];
	struct tk_buffer scratch;
};

static uint64_t hash_text(const char *text)
{
	return tk_hash_bytes(text, strlen(text));
}

// The same for "/opt/a/libz.so.1.2" and "libz.so.1.3".
static uint64_t library_key(const char *name)
{
	name = tk_base_name(name);
	const char *version = strstr(name, ".so.");
	return tk_hash_bytes(name, version ? (size_t)(version + 3 - name) : strlen(name)) | 1;
}

static struct library *compare_libraries(const struct tk_profile *own,
					 const struct tk_profile *other)
{
	TK_AUTO(map) struct tk_map known = {0}; // Names, and names with their builds.
	for (size_t i = 0; i < other->libraries.rows.count; i++) {
		const struct tk_library *library = &other->libraries.rows.items[i];
		uint64_t key = library_key(tk_string(other, library->name));
		*tk_map_slot(&known, key) = 0;
		*tk_map_slot(&known, key + hash_text(tk_string(other, library->build_id))) = 0;
	}
	struct library *libraries = TK_NEW(struct library, own->libraries.rows.count);
	for (size_t i = 0; i < own->libraries.rows.count; i++) {
		const struct tk_library *library = &own->libraries.rows.items[i];
		uint64_t key = library_key(tk_string(own, library->name));
		libraries[i].key = tk_map_get(&known, key) ? 0 : key;
		libraries[i].rebuilt =
			tk_map_get(&known, key + hash_text(tk_string(own, library->build_id)));
	}
	return libraries;
}

static size_t span_of_hex(const char *text)
{
	return strspn(text, "0123456789abcdef");
}

// The length of what a compiler or a runtime added at `at`, and may not add next time.
static size_t build_mark(const char *name, const char *at)
{
	static const char *const clones[] = {".isra.", ".constprop.", ".part.", ".lto_priv.",
					     ".llvm.", ".__uniq.",    ".cold."};
	if (!strncmp(at, " [clone ", 8))
		return strcspn(at, "]") + !!strchr(at, ']');
	for (size_t i = 0; *at == '.' && i < TK_COUNT(clones); i++) {
		size_t length = strlen(clones[i]);
		if (!strncmp(at, clones[i], length) && isdigit((uint8_t)at[length]))
			return length + strspn(at + length, "0123456789");
	}
	if (!strncmp(at, "::h", 3) && span_of_hex(at + 3) == 16)
		return 19;
	// A JVM's hidden class, "A$$Lambda$12/0x000800c01", or a line, "f (a.py:12)".
	if (at > name && strchr("/.", *at) && !strncmp(at + 1, "0x", 2))
		return 3 + span_of_hex(at + 3);
	if (at > name && strchr("$:", *at) && isdigit((uint8_t)at[1]) &&
	    (*at == ':' || (at - name > 6 && !strncmp(at - 6, "Lambda", 6))))
		return 1 + strspn(at + 1, "0123456789");
	return 0;
}

static const char *stem_of(struct tk_buffer *scratch, const char *name)
{
	scratch->size = 0;
	for (const char *at = name; *at;) {
		size_t skipped = strchr(" .:/$", *at) ? build_mark(name, at) : 0;
		at += skipped;
		if (!skipped)
			tk_buffer_byte(scratch, (uint8_t)*at++);
	}
	return tk_buffer_string(scratch);
}

static uint64_t key_of(struct matcher *matcher, enum tk_side side, struct tk_function function,
		       enum round round)
{
	uint64_t key = function.kind;
	if (function.library.i != TK_NONE)
		key = tk_hash_add(key, matcher->libraries[side][function.library.i].key);
	if (round <= SAME_FILE)
		key = tk_hash_add(key, hash_text(tk_base_name(function.file)));
	if (round == SAME_PLACE)
		key = tk_hash_add(key, (uint64_t)function.line << 32 | function.column);
	if (round < SAME_STEM)
		return tk_hash_add(key, hash_text(function.name));
	if (function.kind == TK_FUNCTION_LIBRARY)
		return key;
	// Here "no library" is like one that the other side lacks, as when the formats differ.
	key = function.library.i == TK_NONE ? tk_hash_add(key, 0) : key;
	return tk_hash_add(key, hash_text(stem_of(&matcher->scratch, function.name)));
}

static bool is_unnamed(struct tk_function function)
{
	return function.kind == TK_FUNCTION_REAL && function.library.i != TK_NONE &&
	       (function.flags & TK_FUNC_UNNAMED || !strncmp(function.name, "0x", 2));
}

static bool has_moved(const struct matcher *matcher, enum tk_side side, struct tk_function function)
{
	return is_unnamed(function) && matcher->libraries[side][function.library.i].rebuilt;
}

// The later side's first function with a key stands for its group, if the earlier side has one too.
static void match_round(struct matcher *matcher, enum round round)
{
	struct tk_matching *out = matcher->out;
	struct tk_map first[TK_SIDES] = {0};
	uint64_t *keys[TK_SIDES]; // 0 for a function that takes no part.
	for (int side = 0; side < TK_SIDES; side++) {
		uint32_t count = tk_function_count(out->profiles[side]);
		keys[side] = TK_NEW(uint64_t, count);
		for (uint32_t id = 0; id < count; id++) {
			if (matcher->matched[side][id])
				continue;
			struct tk_function function = tk_function(out->profiles[side], id);
			if (function.kind == TK_FUNCTION_NAMESAKES ||
			    has_moved(matcher, side, function))
				continue;
			keys[side][id] = key_of(matcher, side, function, round) | 1;
			uint32_t *slot = tk_map_slot(&first[side], keys[side][id]);
			*slot = TK_MIN(*slot, id);
		}
	}
	for (int side = 0; side < TK_SIDES; side++) {
		for (uint32_t id = 0, end = tk_function_count(out->profiles[side]); id < end;
		     id++) {
			if (!keys[side][id] || tk_map_get(&first[!side], keys[side][id]) == TK_NONE)
				continue;
			out->common[side][id] = tk_map_get(&first[TK_AFTER], keys[side][id]);
			matcher->matched[side][id] = true;
		}
		free(keys[side]);
	}
	tk_map_release(&first[TK_BEFORE]);
	tk_map_release(&first[TK_AFTER]);
}

// A bare address may be absolute, and then it differs from run to run even in one build.
static void lump_addresses(struct matcher *matcher, enum tk_side side)
{
	struct tk_matching *out = matcher->out;
	const struct tk_profile *profile = out->profiles[side];
	for (uint32_t id = 0; id < profile->funcs.rows.count; id++) {
		struct tk_function function = tk_function(profile, id);
		if (matcher->matched[side][id] || !is_unnamed(function) ||
		    !(has_moved(matcher, side, function) || !strncmp(function.name, "0x", 2)))
			continue;
		uint32_t whole = tk_function_id(profile, TK_FUNCTION_LIBRARY, function.library.i);
		out->common[side][id] = out->common[side][whole];
		out->lumped = true;
	}
}

// A focus makes one function of several namesakes, but the other side may have only one of them.
static void join_namesakes(struct tk_matching *out, struct tk_result *const results[TK_SIDES])
{
	TK_AUTO(map) struct tk_map joined = {0};
	for (int side = TK_SIDES; side--;) {
		const struct tk_profile *profile = out->profiles[side];
		uint32_t first = tk_function_id(profile, TK_FUNCTION_NAMESAKES, 0);
		for (uint32_t id = first; id < first + profile->funcs.rows.count; id++) {
			if (!tk_result_made(results[side], id))
				continue;
			uint32_t *slot =
				tk_map_slot(&joined, hash_text(tk_function(profile, id).name));
			*slot = TK_MIN(*slot, out->common[side][id]);
		}
	}
	for (int side = 0; joined.entries.count && side < TK_SIDES; side++) {
		const struct tk_profile *profile = out->profiles[side];
		for (uint32_t id = 0; id < tk_function_id(profile, TK_FUNCTION_LIBRARY, 0); id++) {
			uint32_t all =
				tk_map_get(&joined, hash_text(tk_function(profile, id).name));
			if (all != TK_NONE)
				out->common[side][id] = all;
		}
	}
}

struct tk_matching tk_matching_make(struct tk_result *const results[TK_SIDES])
{
	struct tk_matching out = {{results[TK_BEFORE]->profile, results[TK_AFTER]->profile}};
	struct matcher matcher = {.out = &out};
	for (int side = TK_SIDES; side--;) {
		uint32_t count = tk_function_count(out.profiles[side]);
		matcher.libraries[side] =
			compare_libraries(out.profiles[side], out.profiles[!side]);
		matcher.matched[side] = TK_NEW(bool, count);
		out.common[side] = TK_NEW(uint32_t, count);
		for (uint32_t id = 0; id < count; id++)
			out.common[side][id] = out.count++;
	}
	for (enum round round = 0; round < ROUNDS; round++)
		match_round(&matcher, round);
	for (int side = 0; side < TK_SIDES; side++) {
		lump_addresses(&matcher, side);
		free(matcher.libraries[side]);
		free(matcher.matched[side]);
	}
	tk_buffer_release(&matcher.scratch);
	join_namesakes(&out, results);
	return out;
}

void tk_matching_release(struct tk_matching *matching)
{
	for (int side = 0; side < TK_SIDES; side++)
		free(TK_TAKE(matching->common[side]));
}

enum tk_side tk_matching_origin(const struct tk_matching *matching, uint32_t *function)
{
	uint32_t later = tk_function_count(matching->profiles[TK_AFTER]);
	if (*function < later)
		return TK_AFTER;
	*function -= later;
	return TK_BEFORE;
}
