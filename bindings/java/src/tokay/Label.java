package tokay;

/** A frame of the program's own naming, which is still open. */
public final class Label implements AutoCloseable {
	static final Label NONE = new Label(null);

	private Thread owner;

	Label(Thread owner) {
		this.owner = owner;
	}

	/** Thread.isVirtual() is newer than the oldest Java that this jar serves. */
	static boolean isVirtual() {
		return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
	}

	/**
	 * Closes the thread's innermost label, so close labels in the reverse order of their opening.
	 * A second call, or one from another thread, does nothing.
	 */
	@Override
	public void close() {
		if (owner == Thread.currentThread()) {
			owner = null;
			TokayNative.pop(isVirtual());
		}
	}
}
