import java.util.function.LongUnaryOperator;

/** Runs where a profiler that needs a safepoint, or a frame pointer, is led astray. */
public final class Places {
	static final byte[] FROM = new byte[1 << 20];
	static final byte[] TO = new byte[1 << 20];
	static final LongUnaryOperator[] OPERATORS = {x -> x + 1, x -> x ^ 5, x -> x - 3, x -> x * 3};

	static void copy() {
		for (int i = 0; i < 500; i++) {
			System.arraycopy(FROM, i, TO, 0, 20_000);
		}
	}

	static void dispatch() {
		long x = 0;
		for (int i = 0; i < 20_000; i++) {
			x = OPERATORS[i & 3].applyAsLong(x);
		}
		Work.sink = x;
	}

	static native void down();

	static native void withoutTables();

	static void calledBack() {
		Work.spin();
	}

	public static void main(String[] args) {
		System.load(args[0]);
		Work.repeat("Places.copy", 600, Places::copy);
		Work.repeat("Places.dispatch", 600, Places::dispatch);
		Work.repeat("Places.down", 600, Places::down);
		Work.repeat("Places.withoutTables", 600, Places::withoutTables);
		Work.report();
	}
}
