// Names the addresses on standard input, one a line in hexadecimal, for tests to compare.
//
//	resolve BINARY [SYMBOL_DIR...]
//
// Prints a JSON line for each: the start of a function with no name, or its calls, outermost first.
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "symbols/binary.h"

static void put_call(struct tk_buffer *out, const struct tk_call *call)
{
	const struct tk_source_function *function = call->function;
	tk_buffer_text(out, "{\"name\":");
	tk_put_json_string(out, function->name);
	tk_buffer_text(out, ",\"file\":");
	tk_put_json_string(out, call->file ? call->file : "");
	tk_buffer_printf(out, ",\"line\":%u,\"defined\":[", call->line);
	tk_put_json_string(out, function->file ? function->file : "");
	tk_buffer_printf(out, ",%u,%" PRIu64 "]}", function->line, function->distinction);
}

static void print_answer(struct tk_resolved resolved)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	for (size_t i = 0; i < resolved.count; i++) {
		tk_buffer_text(&out, i ? "," : "");
		put_call(&out, &resolved.calls[i]);
	}
	if (resolved.count)
		printf("[%s]\n", tk_buffer_string(&out));
	else
		printf("%" PRIu64 "\n", resolved.start);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	TK_AUTO(symbol_search)
	struct tk_symbol_search *search = tk_symbol_search_create((const char *const *)argv + 2);
	TK_AUTO(binary) struct tk_binary *binary = tk_binary_open(search, argv[1], "", -1);
	for (char line[64]; binary && fgets(line, sizeof line, stdin);)
		print_answer(tk_binary_resolve(binary, strtoull(line, NULL, 16)));
	for (char *warning; (warning = tk_symbol_search_take_warning(search)); free(warning))
		fprintf(stderr, "%s\n", warning);
	return !binary;
}
