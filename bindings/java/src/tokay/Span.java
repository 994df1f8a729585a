package tokay;

/** An interval marker that is still open. */
public final class Span implements AutoCloseable {
	static final Span NONE = new Span(0);

	private long id;

	Span(long id) {
		this.id = id;
	}

	/** Ends the interval. Any thread may call it; a second call does nothing. */
	@Override
	public void close() {
		if (id != 0) {
			TokayNative.endSpan(id);
			id = 0;
		}
	}
}
