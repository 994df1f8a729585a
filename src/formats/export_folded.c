// Writes folded stacks ("main;parse 12"), in order of name.
#include <math.h>

#include "base/text.h"
#include "formats/export.h"
#include "formats/output/call_tree.h"

// The format has no escapes, so what would split a name or a line is replaced.
static void put_name(struct tk_buffer *line, const char *name)
{
	// A reader would take these for a comment, and for nothing.
	if ((!line->size && *name == '#') || !name[strspn(name, " \t\r\n")])
		tk_buffer_byte(line, '_');
	TK_AUTO(free) char *plain = tk_strdup(name);
	for (char *at = plain; (at = strpbrk(at, ";\t\r\n")); at++)
		*at = *at == ';' ? ':' : ' ';
	tk_put_terminal_text(line, plain);
}

// Other readers take no exponent. 15 digits hide the error that adding fractions leaves.
static void put_count(struct tk_buffer *out, double count)
{
	if (count == rint(count)) {
		tk_buffer_printf(out, "%.0f", count);
		return;
	}
	tk_buffer_printf(out, "%.*f", (int)fmax(1, 14 - floor(log10(fabs(count)))), count);
	while (out->data[out->size - 1] == '0')
		out->size--;
	out->size -= out->data[out->size - 1] == '.';
}

static struct tokay_error *write_folded(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	TK_AUTO(call_tree) struct tk_call_tree tree = {0};
	TK_TRY(tk_call_tree_build(profile, TK_CALLS_BY_NAME, &tree));
	TK_AUTO(buffer) struct tk_buffer line = {0};
	TK_AUTO(free) size_t *length_at_depth = TK_NEW(size_t, tree.count + 1);
	for (size_t i = 0; i < tree.count && !out->sink_error; i++) {
		const struct tk_call_node *node = &tree.nodes[i];
		line.size = length_at_depth[node->depth];
		if (node->depth)
			tk_buffer_byte(&line, ';');
		put_name(&line, tk_string(profile, tk_func(profile, node->func)->name));
		length_at_depth[node->depth + 1] = line.size;
		if (!node->self)
			continue;
		tk_buffer_byte(&line, ' ');
		put_count(&line, node->self);
		tk_buffer_byte(&line, '\n');
		tk_buffer_put(out, line.data, line.size);
	}
	return NULL;
}

const struct tk_exporter tk_export_folded = {
	.name = "folded",
	.summary = "One line a stack, for flamegraph.pl",
	.suffix = ".folded",
	.write = write_folded,
};
