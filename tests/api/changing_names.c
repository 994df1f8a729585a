// Names that a compiler might take for constants, as C and as C++.
#include <stdio.h>
#include <tokay.h>

static char buffer[16];
static char *const pointer = buffer;
static struct tokay_marker marker;

static inline __attribute__((always_inline)) void visit(const char *name)
{
	snprintf(buffer, sizeof buffer, "%s", name);
	TOKAY_LABEL(name);
	TOKAY_LABEL(buffer);
	TOKAY_LABEL(pointer);
	tokay_label_push(&buffer[0], NULL, NULL);
	tokay_mark_with(&marker);
	tokay_label_pop();
}

int main(void)
{
	marker.flags = TOKAY_MARKER_STACK;
	visit("first");
	visit("second");
	return 0;
}
