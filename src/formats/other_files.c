// Names files that tokay does not read, and says what to do with each.
#include "formats/other_files.h"

#include <fnmatch.h>
#include <stdio.h>

#include "formats/folded/syntax.h"

#define UNPACK "unpack it, and open the profile in it"
#define PICTURE(kind) kind ", not a profile; open the profile that it was drawn from"
#define REPORT(tool) "a report that " tool " printed; open the profile that it was made from"
#define FOLD(kind, script) kind "; convert it: " script " FILE | tokay top -"
#define OLD_PPROF(kind) kind "; convert it: go tool pprof -proto PROGRAM FILE | tokay top -"
#define TOO_MANY_LAYERS "a file that was compressed more than the limit of 3 times; unpack it first"
#define CALLGRIND "Callgrind output, which has no whole stacks; use KCachegrind"
#define DTRACE FOLD("DTrace output", "stackcollapse.pl")
#define INSTRUMENTS FOLD("a call tree copied from Instruments", "stackcollapse-instruments.pl")
#define VTUNE FOLD("a VTune report", "stackcollapse-vtune.pl")
#define GHC "a GHC profiling report"
#define HTML \
	"an HTML page, not a profile; open it in a browser, or download the profile that it shows"
#define V8_LOG "a V8 log; record a CPU profile instead: node --cpu-prof"
#define MAGIC(offset, bytes, description)                     \
	{                                                     \
		offset, bytes, sizeof(bytes) - 1, description \
	}

enum {
	LINES_SEARCHED = 40,
	LINE_BYTES_SEARCHED = 200,
};

static const struct {
	size_t offset;
	const char *bytes;
	size_t size;
	const char *description;
} binary_files[] = {
	MAGIC(0, "\177ELF",
	      "a program, library or core dump; to profile a program: tokay record -- PROGRAM"),
	MAGIC(0, "\xca\xfe\xba\xbe", "a Java class; to profile it: tokay record -- java CLASS"),
	MAGIC(0, "JAVA PROFILE 1",
	      "a Java heap dump, which has no samples; record with tokay or JFR"),
	MAGIC(0, "gmon\1", "gprof output, which has no whole stacks; use gprof"),
	MAGIC(0, "go 1.", "a Go execution trace; convert it: go tool trace -pprof=sched FILE"),
	MAGIC(0, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0", OLD_PPROF("a gperftools CPU profile")),
	MAGIC(0, "\0\0\0\0\3\0\0\0", OLD_PPROF("a gperftools CPU profile")),
	MAGIC(0, "memray\0", "a Memray capture; use memray"),
	MAGIC(0, "\x17\x08\x44tracing", "trace-cmd's trace.dat; use trace-cmd report"),
	MAGIC(0, "PK\3\4", "a zip archive; " UNPACK),
	MAGIC(257, "ustar\0", "a tar archive; " UNPACK),
	MAGIC(257, "ustar  \0", "a tar archive; " UNPACK),
	MAGIC(0, "7z\xbc\xaf", "a 7-Zip archive; " UNPACK),
	MAGIC(0, "\3757zXZ", "xz data; unpack it: xz -dc FILE | tokay top -"),
	MAGIC(4, "1AY&SY", "bzip2 data; unpack it: bzip2 -dc FILE | tokay top -"),
	MAGIC(0, "\4\x22\x4d\x18", "LZ4 data; unpack it: lz4 -dc FILE | tokay top -"),
	MAGIC(0, "\x1f\x8b", TOO_MANY_LAYERS),
	MAGIC(0, "\x28\xb5\x2f\xfd", TOO_MANY_LAYERS),
	MAGIC(0, "\x89PNG", PICTURE("a PNG image")),
	MAGIC(0, "\xff\xd8\xff", PICTURE("a JPEG image")),
	MAGIC(0, "GIF8", PICTURE("a GIF image")),
	MAGIC(8, "WEBPVP8", PICTURE("a WebP image")),
	MAGIC(0, "%PDF-", PICTURE("a PDF document")),
	MAGIC(0, "SQLite format 3", "an SQLite database, not a profile"),
};

// Each is a shell pattern for one of the file's first lines, without its indentation. The first row
// that fits any of those lines decides.
static const struct {
	const char *pattern;
	const char *description;
} text_files[] = {
	{"#!/*", "a script; to profile it: tokay record -- SCRIPT"},
	{"version https://git-lfs*", "a Git LFS pointer; get the file itself: git lfs pull"},
	{"<!doctype html*", HTML},
	{"<html[ >]*", HTML},
	{"<svg[ >]*", PICTURE("an SVG image")},
	{"<[?]xml *<svg*", PICTURE("an SVG image")},
	{"*<trace-query-result>*", FOLD("an xctrace export", "inferno-collapse-xctrace")},
	{"<[?]xml *", "XML, not a profile"},
	{"%PDF-[0-9].[0-9]", PICTURE("a PDF document")},
	{"digraph *{", PICTURE("a Graphviz graph")},
	{"*Time and Allocation Profiling Report*", FOLD(GHC, "inferno-collapse-ghcprof")},
	{"# callgrind format", CALLGRIND},
	{"positions: [il]*", CALLGRIND},
	{"events: [A-Z]*", CALLGRIND},
	{"creator: xdebug *", CALLGRIND},
	{"time_unit: *", "Massif output; use ms_print"},
	{"CPU *ID *FUNCTION:NAME", DTRACE},
	{"dtrace: *matched*", DTRACE},
	{"Attaching [0-9]* probe*", FOLD("bpftrace output", "stackcollapse-bpftrace.pl")},
	{"Sampling at [0-9]* Hertz *", "the output of BCC's profile; run it with -f"},
	{"Tracing off-CPU time *", "the output of BCC's offcputime; run it with -f"},
	{"@ * [[][0-9]* samples]", FOLD("a pmcstat call graph", "stackcollapse-pmc.pl")},
	{"Function Stack[,;\t]*", VTUNE},
	{"war:Column filter is ON*", VTUNE},
	{"Level,Function Name,*", FOLD("a Visual Studio call tree", "inferno-collapse-vsprof")},
	{"*\tSymbol Name", INSTRUMENTS},
	{"*\tSymbol Names", INSTRUMENTS},
	{"Full thread dump *", FOLD("a Java thread dump", "stackcollapse-jstack.pl")},
	{"goroutine [0-9]* [[]*]:",
	 "a dump of Go's goroutines; ask for the profile without debug=2"},
	{"--- Execution profile ---",
	 "async-profiler's summary; run it with -o jfr or -o collapsed"},
	{"--- *z [0-9]* ---", OLD_PPROF("a profile in pprof's old text format")},
	{"--- contention:", OLD_PPROF("a profile in pprof's old text format")},
	{"--- mutex:", OLD_PPROF("a profile in pprof's old text format")},
	{"* profile: total [0-9]*", OLD_PPROF("a profile in pprof's old text format")},
	{"heap profile: *@ *", OLD_PPROF("a heap profile in pprof's old text format")},
	{"Showing nodes accounting for *", REPORT("pprof")},
	{"-----------+-----*", REPORT("pprof")},
	{"# Samples: * of event*",
	 "a report that perf printed; open its perf.data, or the output of perf script"},
	{"Performance counter stats for *", "the output of perf stat, which has no stacks"},
	{"Flat profile:", "a gprof report, which has no whole stacks"},
	{"* function calls*in * seconds", "a cProfile report, which has no whole stacks"},
	{"# tracer: *", "an ftrace log; open it in Perfetto"},
	{"v8-version,[0-9]*", V8_LOG},
	{"Statistical profiling result from *", V8_LOG},
	{"v [0-9]* [0-9]", "heaptrack data; convert it: heaptrack_print -F stacks.txt FILE"},
	{"# TYPE * [cghsu]*", "Prometheus metrics, not a profile"},
	{"* log opened (PC)", "a Papyrus log; open it in speedscope"},
};

static const struct {
	const char *key;
	const char *description;
	bool certain;
} json_files[] = {
	{"snapshot",
	 "a V8 heap snapshot, which has no samples; record a CPU profile: node --cpu-prof", true},
	{"rts_arguments", GHC "; open it in speedscope", true},
	{"missed_samples", "a stackprof profile; convert it: stackprof --stackcollapse FILE"},
	{"recording", "a Safari timeline; open it in speedscope"},
	{"root_frame", "a pyinstrument report; run it with -r speedscope"},
	{"frame_records",
	 "a pyinstrument session; convert it: pyinstrument --load FILE -r speedscope"},
	{"ticks", V8_LOG},
	{"mappings", "a source map, not a profile"},
};

const char *tk_describe_binary_file(const char *head, size_t size)
{
	for (size_t i = 0; i < TK_COUNT(binary_files); i++)
		if (size >= binary_files[i].offset + binary_files[i].size &&
		    !memcmp(head + binary_files[i].offset, binary_files[i].bytes,
			    binary_files[i].size))
			return binary_files[i].description;
	return NULL;
}

// A function may have any name, so such a line says nothing of another format.
static bool is_folded_stack(struct tk_slice line)
{
	double count;
	return tk_folded_take_count(&line, &count) && tk_slice_contains(line, ";");
}

const char *tk_describe_text_file(const char *head, size_t size)
{
	size_t best = TK_COUNT(text_files);
	struct tk_slice rest = {head, head + size};
	for (int i = 0; i < LINES_SEARCHED && !tk_slice_is_empty(rest); i++) {
		struct tk_slice line = tk_slice_trim(tk_slice_take_until(&rest, '\n'));
		if (is_folded_stack(line))
			continue;
		char text[LINE_BYTES_SEARCHED];
		snprintf(text, sizeof text, "%.*s",
			 (int)TK_MIN(tk_slice_length(line), sizeof text - 1), line.start);
		for (size_t row = 0; row < best; row++)
			if (!fnmatch(text_files[row].pattern, text, FNM_CASEFOLD))
				best = row;
	}
	return best < TK_COUNT(text_files) ? text_files[best].description : NULL;
}

const char *tk_describe_json_file(const char *key, size_t length, bool *certain)
{
	for (size_t i = 0; i < TK_COUNT(json_files); i++) {
		if (strlen(json_files[i].key) == length &&
		    !memcmp(json_files[i].key, key, length)) {
			*certain = json_files[i].certain;
			return json_files[i].description;
		}
	}
	return NULL;
}
