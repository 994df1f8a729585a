package tokay;

/**
 * The calls into tokay's agent, which gives this class its methods when it is loaded into a JVM
 * that is being recorded. The agent knows the class and its members by name.
 */
final class TokayNative {
	/** Whether the methods are there. */
	static volatile boolean bound;

	static {
		look();
	}

	private TokayNative() {}

	/** The agent calls this again if it comes after the class. */
	private static void look() {
		try {
			isRecording();
			bound = true;
		} catch (UnsatisfiedLinkError notRecorded) {
			// Every call stays a test of one field.
		}
	}

	static native boolean isRecording();

	static native long mark(String name, String category, String text, boolean opensSpan);

	static native void endSpan(long span);

	static native void count(String name, String unit, boolean cumulative, double value);

	/** The label goes inside the caller of the method that calls this. */
	static native boolean push(String name, String category, boolean isVirtual);

	static native void pop(boolean isVirtual);
}
