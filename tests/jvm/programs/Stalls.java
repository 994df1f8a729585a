/** Makes garbage faster than a concurrent collector frees it, and then asks for a collection. */
public final class Stalls {
	static volatile Object garbage;

	static void floods() {
		for (int i = 0; i < 3000; i++) {
			garbage = new byte[100_000];
		}
	}

	public static void main(String[] args) {
		floods();
		System.gc();
	}
}
