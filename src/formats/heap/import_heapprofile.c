// Reads the .heapprofile of V8's sampling heap profiler, which `node --heap-prof` and Chrome's
// DevTools write. It is a call tree under "head". A node's "selfSize" is V8's estimate of the bytes
// that were allocated there and are still live.
#include "formats/chrome/v8.h"
#include "formats/heap/values.h"
#include "formats/json/tree.h"

struct pending {
	const struct tk_json_value *node;
	tk_stack_id caller;
};

static struct tk_heap_amounts live_only(double bytes)
{
	return (struct tk_heap_amounts){{NAN, NAN, bytes, NAN}};
}

// False if a node is malformed. In a file that is cut short, the last may lack anything.
static bool add_tree(struct tk_profile *profile, const struct tk_json_value *head)
{
	TK_ARRAY(struct pending) queue = {0};
	TK_PUSH(queue, {head, TK_NO_STACK});
	bool sound = true;
	for (size_t next = 0; next < queue.count; next++) {
		const struct tk_json_value *node = queue.items[next].node;
		const struct tk_json_value *call = tk_json_get(node, "callFrame");
		double bytes = tk_json_get_number(node, "selfSize");
		sound &= bytes >= 0;
		// The oldest form has no callFrame, and counts lines from 1.
		tk_stack_id stack = tk_stacks_add(&profile->stacks, queue.items[next].caller,
						  tk_v8_frame(profile, call ? call : node, !call));
		struct tk_heap_amounts amounts = live_only(bytes);
		if (bytes > 0)
			tk_heap_add_sample(profile, 0, stack, &amounts);
		TK_JSON_EACH(child, tk_json_get(node, "children"))
			TK_PUSH(queue, {child, stack});
	}
	free(queue.items);
	return sound;
}

static struct tokay_error *read_heapprofile(struct tk_json_reader *json, struct tk_profile *profile)
{
	struct tk_heap_amounts held = live_only(0);
	tk_heap_add_values(profile, &held, TK_HEAP_LIVE);
	tk_v8_add_categories(profile);
	tk_profile_add_thread(profile, tk_profile_add_process(profile, 0, "V8"), 0, "Program");

	for (tk_json_read_object(json); tk_json_key(json);) {
		if (!tk_json_is(json, "head")) {
			tk_json_skip(json);
			continue;
		}
		TK_AUTO(arena) struct tk_arena arena = {0};
		if (!add_tree(profile, tk_json_tree(json, &arena)))
			tk_json_fail(json, "a node of the tree that ends here has no \"selfSize\"");
	}
	if (profile->threads.items[0].samples.count)
		tk_import_accept_cut(json, profile);
	return profile->stacks.count ? NULL : tk_error("is a V8 heap profile without its \"head\"");
}

// An old CPU profile has a "head" too, so the key of the sizes decides.
static enum tk_match recognise(const char *head, size_t size)
{
	const char *sizes = strstr(head, "\"selfSize\"");
	if (head[strspn(head, " \t\r\n")] != '{' || !sizes || strstr(head, "\"traceEvents\""))
		return TK_MATCH_NO;
	sizes += strlen("\"selfSize\"");
	return sizes[strspn(sizes, " ")] == ':' && strstr(head, "\"head\"") ? TK_MATCH_SURE
									    : TK_MATCH_NO;
}

const struct tk_importer tk_import_heapprofile = {
	.name = "heapprofile",
	.recognise = recognise,
	.read_json = read_heapprofile,
};
