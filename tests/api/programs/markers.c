// Makes markers, flows and counters, and names threads. The argument names the case.
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <tokay.h>
#include <unistd.h>

#include "support/work.h"

static void in_thread(void *(*routine)(void *), void *argument)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, routine, argument));
	pthread_join(thread, NULL);
}

FRAME static void serve(void)
{
	TOKAY_SPAN("request");
	printf("serve %f\n", spin(240));
}

FRAME static void tidy(void)
{
	printf("tidy %f\n", spin(240));
}

FRAME static void query(void)
{
	TOKAY_LABEL("Database");
	struct tokay_field fields[] = {
		{"sql", TOKAY_FIELD_TEXT, {.text = "SELECT 1"}},
		{"source", TOKAY_FIELD_URL, {.text = "db://a"}},
		{"file", TOKAY_FIELD_PATH, {.text = "/a.db"}},
		{"rows", TOKAY_FIELD_INTEGER, {.integer = -3}},
		{"size", TOKAY_FIELD_BYTES, {.integer = 4096}},
		{"later type", 1000, {.integer = 1}},
		{"wait", TOKAY_FIELD_DURATION_NS, {.integer = 2000000}},
		{"share", TOKAY_FIELD_NUMBER, {.number = 0.25}},
	};
	uint64_t now_ns = tokay_now_ns();
	tokay_mark_with(&(struct tokay_marker){.name = "query",
					       .category = "Storage",
					       .text = "users",
					       .fields = fields,
					       .field_count = sizeof fields / sizeof *fields,
					       .flags = TOKAY_MARKER_STACK,
					       .start_ns = now_ns - 7000000,
					       .end_ns = now_ns - 2000000});
}

static void kinds(void)
{
	tokay_mark("first paint");
	serve();
	tidy();
	query();
}

static void bad(void)
{
	static char text[100000];
	memset(text, 'x', sizeof text - 1);
	struct tokay_field fields[] = {{NULL, TOKAY_FIELD_TEXT},
				       {"nan", TOKAY_FIELD_NUMBER, {.number = NAN}}};
	tokay_mark(NULL);
	tokay_mark_with(NULL);
	tokay_span_end(tokay_span_begin_with(NULL));
	tokay_span_end(12345);
	tokay_counter_set(NULL, 1);
	tokay_counter_add(NULL, 1);
	tokay_thread_register(NULL);
	tokay_thread_unregister();
	tokay_mark_with(&(struct tokay_marker){"no fields", .field_count = 9});
	tokay_mark_with(&(struct tokay_marker){"odd fields", .fields = fields, .field_count = 2});
	tokay_mark_with(&(struct tokay_marker){"long", .text = text});
	tokay_mark_with(&(struct tokay_marker){"backwards", .start_ns = UINT64_MAX, .end_ns = 1});
	tokay_mark_sized(&(struct tokay_marker){"older header", .text = "unread"}, sizeof(char *));
	uint64_t twice = tokay_span_begin("twice");
	tokay_span_end(twice);
	tokay_span_end(twice);
	tokay_span_begin("never ended");
	spin(10);
}

static uint64_t flow, span;

static void *take_over(void *unused)
{
	tokay_thread_register("worker");
	tokay_flow_step(flow, "run");
	tokay_span_end(span);
	return NULL;
}

static void hand_over(void)
{
	span = tokay_span_begin("handed over");
	flow = tokay_flow_begin("post");
	in_thread(take_over, NULL);
	tokay_flow_end(flow, "done");
	spin(10);
}

static struct tokay_counter sent = {"sent", "bytes", TOKAY_COUNTER_TOTAL};

static void *send_some(void *unused)
{
	for (int i = 0; i < 1000; i++)
		tokay_counter_add(&sent, 10);
	return NULL;
}

static void counters(void)
{
	static struct tokay_counter queue = {"queue"};
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, send_some, NULL));
	send_some(NULL);
	pthread_join(thread, NULL);
	for (int i = 0; i < 3; i++) {
		tokay_counter_set(&queue, i == 1 ? 7 : 2.5);
		spin(1);
	}
}

static void *be_named(void *name)
{
	tokay_thread_register(name);
	memset(name, '?', strlen(name));
	pthread_setname_np(pthread_self(), "short");
	tokay_thread_unregister();
	return NULL;
}

static void names(void)
{
	static char name[50001];
	for (int i = 1; i <= 3; i++) {
		snprintf(name, sizeof name, "A rather long name of a worker#%d", i);
		in_thread(be_named, name);
	}
	memset(name, 'n', sizeof name - 1);
	in_thread(be_named, name);
}

// The recorder is its parent, and is kept from reading until the flood is over.
static void flood(void)
{
	uint64_t outer = tokay_span_begin("outer");
	REQUIRE(getppid() > 1 && !kill(getppid(), SIGSTOP));
	for (int i = 0; i < 200000; i++)
		tokay_mark("drop");
	tokay_thread_register("flooder");
	tokay_span_end(outer);
	kill(getppid(), SIGCONT);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {{"kinds", kinds},       {"bad", bad},     {"hand_over", hand_over},
		     {"counters", counters}, {"names", names}, {"flood", flood}};
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run();
	return 0;
}
