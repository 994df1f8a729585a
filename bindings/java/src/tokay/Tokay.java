package tokay;

/**
 * Adds labels, markers and counters to a recording, from any thread. In a JVM that tokay is not
 * recording, every method does nothing. Any text but a name may be null.
 *
 * <pre>{@code
 * try (Span span = Tokay.span("request"); Label label = Tokay.label("GET /orders")) {
 *     handle(request);
 * }
 * }</pre>
 */
public final class Tokay {
	private Tokay() {}

	/** Whether tokay is recording. Ask before building a text that costs much. */
	public static boolean isRecording() {
		return TokayNative.bound && TokayNative.isRecording();
	}

	/** Marks an instant on this thread's timeline. */
	public static void mark(String name) {
		mark(name, null, null);
	}

	/** Marks an instant on this thread's timeline. */
	public static void mark(String name, String category, String text) {
		if (TokayNative.bound) {
			TokayNative.mark(name, category, text, false);
		}
	}

	/** Marks an interval on this thread's timeline, until any thread closes it. */
	public static Span span(String name) {
		return span(name, null, null);
	}

	/** Marks an interval on this thread's timeline, until any thread closes it. */
	public static Span span(String name, String category, String text) {
		return TokayNative.bound ? new Span(TokayNative.mark(name, category, text, true)) : Span.NONE;
	}

	/** Adds a frame inside the calling method, to every sample until this thread closes it. */
	public static Label label(String name) {
		return TokayNative.bound && TokayNative.push(name, null, Label.isVirtual())
				? new Label(Thread.currentThread())
				: Label.NONE;
	}

	/** Adds a frame inside the calling method, to every sample until this thread closes it. */
	public static Label label(String name, String category) {
		return TokayNative.bound && TokayNative.push(name, category, Label.isVirtual())
				? new Label(Thread.currentThread())
				: Label.NONE;
	}

	/** Notes the level of something, such as the length of a queue. */
	public static void counter(String name, double value) {
		counter(name, null, value);
	}

	/** Notes the level of something. The unit is "bytes", "nanoseconds", "count" or your own. */
	public static void counter(String name, String unit, double value) {
		if (TokayNative.bound) {
			TokayNative.count(name, unit, false, value);
		}
	}

	/** Notes a running total, which is shown as a rate. */
	public static void total(String name, String unit, double value) {
		if (TokayNative.bound) {
			TokayNative.count(name, unit, true, value);
		}
	}
}
