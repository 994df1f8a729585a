/** A virtual thread that sleeps once where it can leave its carrier, and once where it cannot. */
public final class Pinned {
	/** A class is initialised from the JVM's own native code, which pins the thread. */
	static final class Slow {
		static {
			long start = System.nanoTime();
			sleeps();
			long end = System.nanoTime();
			System.out.println("pinned " + (end - start) / 1e6);
		}

		static void use() {}
	}

	static void sleeps() {
		try {
			Thread.sleep(200);
		} catch (InterruptedException e) {
			throw new IllegalStateException(e);
		}
	}

	public static void main(String[] args) throws InterruptedException {
		Virtual.start(() -> {
			sleeps();
			Slow.use();
		}).join();
	}
}
