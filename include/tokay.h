// libtokay lets a program describe itself to the tokay profiler, and record itself.
//
// Every function may be called from any thread, whether or not a recording is under way. Strings
// are copied before a call returns, and a NULL does no harm. With TOKAY_DISABLE defined, it all
// compiles to nothing, and the library is not needed.
#ifndef TOKAY_H
#define TOKAY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TOKAY_API __attribute__((visibility("default")))

// ---- Labels: frames of the program's own, among its functions in every stack. They are fastest
// when the name and category are literals, and there is no text.

// A label until the end of the scope.
#define TOKAY_LABEL(name) TOKAY_LABEL_IN(name, NULL)
#define TOKAY_LABEL_IN(name, category) TOKAY_LABEL_TEXT(name, category, NULL)
// `text` follows the name: "Load index.html".
#define TOKAY_LABEL_TEXT(name, category, text) TOKAY_LABEL_(name, category, text, __COUNTER__)

// A label that lasts until it is popped, by any function of the same thread. `category` and `text`
// may be NULL. A pop with nothing to match does nothing.
TOKAY_API void tokay_label_push(const char *name, const char *category, const char *text);
TOKAY_API void tokay_label_pop(void);

// What the macros, and bindings for other languages, are made of. A site is static, and so are its
// texts. `scope` is the address of a local
// variable, which places the label on the stack and identifies it. It is never read.
struct tokay_site {
	const char *name;
	const char *category;
	const void *cache; // The library's; NULL at first.
};
TOKAY_API void tokay_label_push_site(struct tokay_site *site);
TOKAY_API void tokay_scope_enter_site(void *scope, struct tokay_site *site);
TOKAY_API void tokay_scope_enter(void *scope, const char *name, const char *category,
				 const char *text);
TOKAY_API void tokay_scope_leave(void *scope);

// ---- Markers: events on a thread's timeline.

enum tokay_field_type {
	TOKAY_FIELD_TEXT, // These three use `text`.
	TOKAY_FIELD_URL,
	TOKAY_FIELD_PATH,
	TOKAY_FIELD_INTEGER, // These five use `integer`.
	TOKAY_FIELD_BYTES,
	TOKAY_FIELD_DURATION_NS,
	TOKAY_FIELD_FLOW,     // Markers with one id are the steps of one flow.
	TOKAY_FIELD_FLOW_END, // Its last step.
	TOKAY_FIELD_NUMBER,   // This one uses `number`.
};

struct tokay_field {
	const char *key;
	uint32_t type;
	union {
		const char *text;
		int64_t integer;
		double number;
	} value;
};

enum tokay_marker_flag {
	TOKAY_MARKER_STACK = 1 << 0, // Keep the caller's stack.
};

// Zero is every member's default, and later versions add members only at the end.
struct tokay_marker {
	const char *name;
	const char *category;
	const char *text;
	const struct tokay_field *fields;
	size_t field_count;
	uint64_t flags;
	// From tokay_now_ns(). With neither, the marker is an instant, now. With a start alone, it
	// lasts until now; with an end alone, it is an instant, then.
	uint64_t start_ns;
	uint64_t end_ns;
};

// An interval over the scope.
#define TOKAY_SPAN(name) TOKAY_SPAN_(name, __COUNTER__)

// An instant.
TOKAY_API void tokay_mark(const char *name);
// Takes a pointer to a struct tokay_marker.
#define tokay_mark_with(...) tokay_mark_sized((__VA_ARGS__), sizeof(struct tokay_marker))
TOKAY_API void tokay_mark_sized(const struct tokay_marker *marker, size_t size);

// An interval on the calling thread, which any thread may end. While nothing is being recorded,
// these return 0, which tokay_span_end() ignores.
TOKAY_API uint64_t tokay_span_begin(const char *name);
#define tokay_span_begin_with(...) \
	tokay_span_begin_sized((__VA_ARGS__), sizeof(struct tokay_marker))
TOKAY_API uint64_t tokay_span_begin_sized(const struct tokay_marker *marker, size_t size);
TOKAY_API void tokay_span_end(uint64_t span);

// Instants that follow one piece of work from thread to thread. The first returns a new id.
TOKAY_API uint64_t tokay_flow_begin(const char *name);
TOKAY_API void tokay_flow_step(uint64_t flow, const char *name);
TOKAY_API void tokay_flow_end(uint64_t flow, const char *name);

// The clock of markers: CLOCK_MONOTONIC.
TOKAY_API uint64_t tokay_now_ns(void);

// ---- Counters: graphs over time, one for each name in a process.

enum tokay_counter_flag {
	TOKAY_COUNTER_TOTAL = 1 << 0, // A running total, shown as a rate; otherwise a level.
};

// The program keeps it, usually as a static variable, and threads may share it.
struct tokay_counter {
	const char *name;
	const char *unit; // "bytes", "nanoseconds" or any other; NULL is "count".
	uint64_t flags;
	double value; // Change it only through these two.
};

TOKAY_API void tokay_counter_set(struct tokay_counter *counter, double value);
TOKAY_API void tokay_counter_add(struct tokay_counter *counter, double amount);

// ---- Heaps: the blocks of a pool or allocator of the program's own, for `tokay record --memory`.
// These calls allocate nothing and take no lock, so an allocator may make them.

// The program keeps it, usually as a static variable, and threads may share it. Heaps with one name
// are shown as one.
struct tokay_heap {
	const char *name;
	uint64_t number; // The library's; 0 at first.
};

// Call it after a block has been allocated.
TOKAY_API void tokay_heap_allocate(struct tokay_heap *heap, const void *block, size_t size);
// Call it before the block can be given out again. A block that was not reported is ignored.
TOKAY_API void tokay_heap_free(struct tokay_heap *heap, const void *block);
// Frees every block that starts in these bytes, as resetting an arena does.
TOKAY_API void tokay_heap_free_range(struct tokay_heap *heap, const void *start, size_t size);

// ---- Threads. All are recorded; registering one names it.

TOKAY_API void tokay_thread_register(const char *name);
// The thread keeps the name in the recording under way, but not in later ones.
TOKAY_API void tokay_thread_unregister(void);

// Between these two, the thread's waits are for work: idle, not blocked. Code that runs is running.
TOKAY_API void tokay_idle_begin(void);
TOKAY_API void tokay_idle_end(void);

// ---- Recording. Those that return text return NULL, or an error that lasts until the same
// thread's next one.

enum tokay_sampler {
	TOKAY_SAMPLER_AUTO,
	TOKAY_SAMPLER_INSIDE, // Perf events, or an error.
	TOKAY_SAMPLER_TICK,   // The kernel's tick alone.
};

enum tokay_option_flag {
	TOKAY_START_PAUSED = 1 << 0,
};

// Zero is every member's default, and later versions add members only at the end.
struct tokay_options {
	size_t size;         // sizeof(struct tokay_options)
	const char *output;  // Written as the recording goes, so it survives a crash.
	const char *threads; // A filter, as `tokay record --threads` takes.
	uint32_t rate_hz;    // 1000
	uint32_t sampler;
	uint64_t flags;
	uint64_t jank_ns;      // 50 ms
	uint64_t keep_last_ns; // Forget what is older.
	uint64_t max_bytes;    // Forget the oldest, to stay within this size.
};

// Starts to record all threads of this process. `options` may be NULL.
TOKAY_API const char *tokay_start(const struct tokay_options *options);
TOKAY_API const char *tokay_pause(void);
TOKAY_API const char *tokay_resume(void);
// Writes the recording so far, which goes on, or the one that tokay_stop() last ended.
TOKAY_API const char *tokay_save(const char *path);
TOKAY_API const char *tokay_stop(void);

// Whether a recording is under way, paused or not: a way to skip the work of describing a marker.
TOKAY_API int tokay_is_recording(void);

// Such as "0.1.0".
TOKAY_API const char *tokay_version(void);

// ---- The rest is not for direct use.

#define TOKAY_JOIN_(a, b) a##b
#define TOKAY_INLINE_ __attribute__((always_inline, unused)) static __inline__

#ifndef TOKAY_DISABLE

// Only literals can have a site. The choice is made before inlining, which could give one site
// several names.
#ifdef __cplusplus
#define TOKAY_CONSTANT_(id, value) constexpr bool id = value
#define TOKAY_IF_(condition, text) ((condition) ? static_cast<const char *>(text) : nullptr)
#else
#define TOKAY_CONSTANT_(id, value)                      \
	enum {                                          \
		id = __builtin_choose_expr(value, 1, 0) \
	}
#define TOKAY_IF_(condition, text) __builtin_choose_expr(condition, text, NULL)
#endif

#define TOKAY_SITE_(site, fixed, name, category)                                              \
	TOKAY_CONSTANT_(fixed, __builtin_constant_p(name) && __builtin_constant_p(category)); \
	static struct tokay_site site = {TOKAY_IF_(fixed, name), TOKAY_IF_(fixed, category), NULL}

#define TOKAY_LABEL_(name, category, text, n)                                   \
	TOKAY_SCOPE_(TOKAY_JOIN_(tokay_scope_, n), TOKAY_JOIN_(tokay_site_, n), \
		     TOKAY_JOIN_(tokay_fixed_, n), name, category, text)

#define TOKAY_SCOPE_(scope, site, fixed, name, category, text)      \
	TOKAY_SITE_(site, fixed, name, category);                   \
	__attribute__((cleanup(tokay_leave_), unused)) char scope = \
		tokay_enter_(&scope, fixed ? &site : NULL, name, category, text)

#define tokay_label_push(name, category, text)                                         \
	__extension__({                                                                \
		TOKAY_SITE_(tokay_site_, tokay_fixed_, name, category);                \
		tokay_push_(tokay_fixed_ ? &tokay_site_ : NULL, name, category, text); \
	})

TOKAY_INLINE_ void tokay_push_(struct tokay_site *site, const char *name, const char *category,
			       const char *text)
{
	if (site && !text)
		tokay_label_push_site(site);
	else
		(tokay_label_push)(name, category, text);
}

TOKAY_INLINE_ char tokay_enter_(char *scope, struct tokay_site *site, const char *name,
				const char *category, const char *text)
{
	if (site && !text)
		tokay_scope_enter_site(scope, site);
	else
		tokay_scope_enter(scope, name, category, text);
	return 0;
}

TOKAY_INLINE_ void tokay_leave_(char *scope)
{
	tokay_scope_leave(scope);
}

#define TOKAY_SPAN_(name, n)                                                                \
	__attribute__((cleanup(tokay_end_), unused)) uint64_t TOKAY_JOIN_(tokay_span_, n) = \
		tokay_span_begin(name)

TOKAY_INLINE_ void tokay_end_(const uint64_t *span)
{
	tokay_span_end(*span);
}

#else

TOKAY_INLINE_ uint64_t tokay_zero_(void)
{
	return 0;
}

TOKAY_INLINE_ const char *tokay_text_(const char *text)
{
	return text;
}

// Arguments are checked, and count as used, but are not evaluated.
#define TOKAY_SKIP_(call) ((void)(0 && ((call), 0)))
#define TOKAY_SKIP_FOR_(call, result) (0 ? (call) : (result))

#define TOKAY_LABEL_(name, category, text, n) tokay_label_push(name, category, text)
#define TOKAY_SPAN_(name, n) tokay_mark(name)
#define tokay_label_push(...) TOKAY_SKIP_(tokay_label_push(__VA_ARGS__))
#define tokay_label_push_site(...) TOKAY_SKIP_(tokay_label_push_site(__VA_ARGS__))
#define tokay_label_pop() ((void)0)
#define tokay_scope_enter_site(...) TOKAY_SKIP_(tokay_scope_enter_site(__VA_ARGS__))
#define tokay_scope_enter(...) TOKAY_SKIP_(tokay_scope_enter(__VA_ARGS__))
#define tokay_scope_leave(...) TOKAY_SKIP_(tokay_scope_leave(__VA_ARGS__))
#define tokay_mark(...) TOKAY_SKIP_(tokay_mark(__VA_ARGS__))
#define tokay_mark_sized(...) TOKAY_SKIP_(tokay_mark_sized(__VA_ARGS__))
#define tokay_span_begin(...) TOKAY_SKIP_FOR_(tokay_span_begin(__VA_ARGS__), tokay_zero_())
#define tokay_span_begin_sized(...) \
	TOKAY_SKIP_FOR_(tokay_span_begin_sized(__VA_ARGS__), tokay_zero_())
#define tokay_span_end(...) TOKAY_SKIP_(tokay_span_end(__VA_ARGS__))
#define tokay_flow_begin(...) TOKAY_SKIP_FOR_(tokay_flow_begin(__VA_ARGS__), tokay_zero_())
#define tokay_flow_step(...) TOKAY_SKIP_(tokay_flow_step(__VA_ARGS__))
#define tokay_flow_end(...) TOKAY_SKIP_(tokay_flow_end(__VA_ARGS__))
#define tokay_now_ns() tokay_zero_()
#define tokay_counter_set(...) TOKAY_SKIP_(tokay_counter_set(__VA_ARGS__))
#define tokay_counter_add(...) TOKAY_SKIP_(tokay_counter_add(__VA_ARGS__))
#define tokay_heap_allocate(...) TOKAY_SKIP_(tokay_heap_allocate(__VA_ARGS__))
#define tokay_heap_free(...) TOKAY_SKIP_(tokay_heap_free(__VA_ARGS__))
#define tokay_heap_free_range(...) TOKAY_SKIP_(tokay_heap_free_range(__VA_ARGS__))
#define tokay_thread_register(...) TOKAY_SKIP_(tokay_thread_register(__VA_ARGS__))
#define tokay_thread_unregister() ((void)0)
#define tokay_idle_begin() ((void)0)
#define tokay_idle_end() ((void)0)
#define tokay_start(...) TOKAY_SKIP_FOR_(tokay_start(__VA_ARGS__), tokay_text_(NULL))
#define tokay_pause() tokay_text_(NULL)
#define tokay_resume() tokay_text_(NULL)
#define tokay_save(...) TOKAY_SKIP_FOR_(tokay_save(__VA_ARGS__), tokay_text_(NULL))
#define tokay_stop() tokay_text_(NULL)
#define tokay_is_recording() 0
#define tokay_version() tokay_text_("")

#endif

#ifdef __cplusplus
}
#endif

#endif
