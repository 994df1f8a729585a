// Reads the report of macOS's `sample`, which Activity Monitor's "Sample Process" also saves.
//
//	Analysis of sampling app (pid 42) every 1 millisecond
//	Call graph:
//	    825 Thread_7   DispatchQueue_1: com.apple.main-thread  (serial)
//	    + 825 start  (in dyld) + 1  [0x7fff737cf3d5]
//	    +   800 main  (in app) + 41,52  [0x10384b549,0x10384b554]  main.c:12
#include "formats/input/scan.h"
#include "formats/macos/call_graph.h"
#include "formats/macos/waits.h"

#define TITLE "Analysis of sampling "
#define GRAPH_START "Call graph:"
#define THREAD_PREFIX "Thread_"
#define MAIN_QUEUE "com.apple.main-thread"

struct reader {
	struct tk_profile *profile;
	struct tk_lines lines;
	struct tk_call_graph graph;
	size_t thread_column;
};

static void tk_auto_reader(struct reader *reader)
{
	tk_call_graph_release(&reader->graph);
}

// "app (pid 42) every 1 millisecond"
static void read_title(struct tk_profile *profile, struct tk_slice title)
{
	struct tk_slice rest;
	uint64_t number;
	if (tk_slice_split_last(&title, " every ", &rest) && tk_slice_take_number(&rest, &number))
		profile->interval_ns = tk_import_ns(
			(double)number, tk_slice_starts_with(rest, " micro") ? 1e3 : 1e6);
	struct tk_process *process = profile->processes.items;
	if (tk_slice_split_last(&title, " (pid ", &rest) && tk_slice_take_number(&rest, &number))
		process->pid = (int64_t)number;
	process->name = tk_import_slice(profile, title);
}

static struct tokay_error *read_header(struct reader *reader)
{
	struct tk_profile *profile = reader->profile;
	tk_profile_add_process(profile, 0, "");
	while (tk_lines_next(&reader->lines)) {
		struct tk_slice line = tk_slice_trim(tk_lines_slice(&reader->lines));
		if (tk_slice_skip(&line, GRAPH_START))
			return NULL;
		if (tk_slice_skip(&line, TITLE))
			read_title(profile, line);
		else if (tk_slice_skip(&line, "Path:"))
			profile->command = tk_intern(profile, tk_slice_trim(line).start);
	}
	return tk_lines_error(&reader->lines, "the report is cut short before its call graph");
}

// What follows "Thread_": "7", "7: NAME", or "7   DispatchQueue_1: QUEUE  (serial)". A queue that
// ran on several threads has "<multiple>" for the number.
static void read_thread(struct reader *reader, struct tk_slice line)
{
	struct tk_profile *profile = reader->profile;
	uint64_t tid = 0;
	tk_slice_take_number(&line, &tid);
	bool is_main =
		tk_slice_contains(line, MAIN_QUEUE) || tk_slice_contains(line, "Main Thread");
	struct tk_slice name = line, queue = {0}, unused;
	tk_slice_split_last(&name, "   DispatchQueue_", &queue);
	if (!tk_slice_skip(&name, ": ") && queue.start) {
		name = queue;
		tk_slice_take_until(&name, ':');
		tk_slice_split_last(&name, "  (", &unused);
	}
	name = tk_slice_trim(name);

	tk_call_graph_close(&reader->graph);
	reader->graph.thread = tk_profile_add_thread(profile, 0, (int64_t)tid, "(unnamed)");
	struct tk_thread *thread = &profile->threads.items[reader->graph.thread];
	thread->main = is_main;
	if (!tk_slice_is_empty(name))
		thread->name = tk_import_slice(profile, name);
}

// "NAME  (in LIBRARY) + OFFSETS  [ADDRESSES]  FILE:LINE", of which old reports have only the name.
// Without a symbol: "???  (in LIBRARY)  load address 0x1000 + 0x3f2  [0x13f2]".
static tk_frame_id read_frame(struct tk_profile *profile, struct tk_slice line)
{
	struct tk_macos_place place = {0};
	struct tk_slice rest;
	if (tk_slice_split_last(&line, "  [0x", &rest)) {
		rest.start -= strlen("0x");
		tk_slice_take_number(&rest, &place.address);
		tk_slice_take_until(&rest, ']');
		place.source = tk_slice_trim(rest);
	}
	if (tk_slice_split_last(&line, "  (in ", &place.library)) {
		if (tk_slice_split_last(&place.library, ")", &rest) &&
		    tk_slice_split_last(&rest, " + 0x", &rest)) {
			rest.start -= strlen("0x");
			tk_slice_take_number(&rest, &place.address);
		}
		if (tk_slice_starts_with(place.library, "<unknown binary>"))
			place.library.end = place.library.start;
	}
	place.function = line;
	return tk_macos_frame(profile, &place);
}

static struct tokay_error *read_graph_line(struct reader *reader, struct tk_slice line)
{
	struct tk_profile *profile = reader->profile;
	struct tk_call_graph_node node = {.frame = TK_NO_FRAME};
	if (!tk_call_graph_take_count(&line, &node))
		return tk_lines_error(&reader->lines, "a line of the call graph has no count");
	if (!profile->threads.count || node.column <= reader->thread_column) {
		if (!tk_slice_skip(&line, THREAD_PREFIX))
			return tk_lines_error(&reader->lines,
					      "the call graph does not start from threads; an "
					      "inverted or filtered one is not read");
		reader->thread_column = node.column;
		read_thread(reader, line);
	} else {
		node.frame = read_frame(profile, line);
		node.state = tk_macos_state_in(tk_string(
			profile, tk_func(profile, tk_frame(profile, node.frame)->func)->name));
	}
	return tk_call_graph_add(&reader->graph, &reader->lines, node);
}

static bool ends_graph(const struct reader *reader, struct tk_slice line)
{
	return (tk_slice_is_empty(line) && reader->profile->threads.count) ||
	       tk_slice_starts_with(line, "Total number in stack");
}

static struct tokay_error *read_sample(struct tk_input *in, struct tk_profile *profile)
{
	TK_AUTO(reader) struct reader reader = {profile, {.in = in}, {.profile = profile}};
	profile->timeless = true;
	TK_TRY(read_header(&reader));
	tk_profile_warn(profile, "sample does not record thread states; a thread is shown as "
				 "running unless it is in a system call that only waits");
	while (tk_lines_next(&reader.lines) && !reader.lines.unterminated) {
		struct tk_slice line = tk_lines_slice(&reader.lines);
		if (ends_graph(&reader, tk_slice_trim(line))) {
			tk_call_graph_close(&reader.graph);
			return NULL;
		}
		if (reader.lines.length)
			TK_TRY(read_graph_line(&reader, line));
	}
	return tk_call_graph_cut(&reader.graph, &reader.lines);
}

// Activity Monitor puts a few lines above the title, and people leave the title out.
static enum tk_match recognise(const char *head, size_t size)
{
	const char *title = strstr(head, TITLE), *graph = strstr(head, GRAPH_START);
	if (title && (title == head || title[-1] == '\n') && strstr(title, " (pid "))
		return TK_MATCH_SURE;
	if (!graph || (graph != head && graph[-1] != '\n'))
		return TK_MATCH_NO;
	graph += strlen(GRAPH_START);
	graph += strspn(graph, " \r\n0123456789");
	return strncmp(graph, THREAD_PREFIX, strlen(THREAD_PREFIX)) ? TK_MATCH_NO : TK_MATCH_SURE;
}

const struct tk_importer tk_import_sample = {
	.name = "sample",
	.recognise = recognise,
	.read = read_sample,
};
