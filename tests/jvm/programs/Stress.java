import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import tokay.Label;
import tokay.Span;
import tokay.Tokay;

/**
 * Does all that changes a JVM's code and frames, for some seconds and at least a few rounds of each,
 * checks every result, and exits while it all goes on.
 */
public final class Stress {
	/** It is loaded again and again, as Plugin0 to Plugin9, often at the address of another. */
	public static final class PluginX implements Runnable {
		@Override
		public void run() {
			long x = 1;
			for (int i = 0; i < 200_000; i++) {
				x = x * 31 + i;
			}
			check(x != 0);
		}
	}

	static final class Loader extends ClassLoader {
		Runnable make(byte[] template, int digit) throws ReflectiveOperationException {
			String text = new String(template, java.nio.charset.StandardCharsets.ISO_8859_1);
			byte[] bytes = text.replace("PluginX", "Plugin" + digit).getBytes(java.nio.charset.StandardCharsets.ISO_8859_1);
			return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
		}
	}

	static final Map<String, Long> ROUNDS = new ConcurrentSkipListMap<>();
	static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
	static final MethodHandle CONSTANT = SITE.dynamicInvoker();
	static final Object LOCK = new Object();
	static final Object[] GARBAGE = new Object[4096];

	public static void check(boolean right) {
		if (!right) {
			throw new AssertionError("wrong result");
		}
	}

	static void runEven(Runnable plugin) {
		plugin.run();
	}

	static void runOdd(Runnable plugin) {
		plugin.run();
	}

	static void unload() throws Exception {
		try (InputStream file = Stress.class.getResourceAsStream("Stress$PluginX.class")) {
			byte[] template = file.readAllBytes();
			// Seven are loaded between collections, so an address passes from odd to even.
			long first = ROUNDS.get("unload") * 7;
			for (long i = first; i < first + 7; i++) {
				Runnable plugin = new Loader().make(template, (int) (i % 10));
				if (i % 2 == 0) {
					runEven(plugin);
				} else {
					runOdd(plugin);
				}
			}
		}
		System.gc();
	}

	static long sum(int depth, int value) throws Throwable {
		if (depth > 0) {
			return sum(depth - 1, value) + (int) CONSTANT.invokeExact();
		}
		if (value % 2000 == 0) {
			SITE.setTarget(MethodHandles.constant(int.class, value));
		}
		return 0;
	}

	static void deoptimize() throws Throwable {
		for (int i = 0; i < 4000; i++) {
			check(sum(20, i) == 20L * (i - i % 2000));
		}
	}

	static int fail(int depth, int[] none) {
		try {
			return depth > 0 ? fail(depth - 1, none) + 1 : none[0];
		} finally {
			Work.sink++;
		}
	}

	static void exceptions() {
		for (int i = 0; i < 200; i++) {
			try {
				check(fail(i % 30, i % 2 == 0 ? null : new int[0]) < 0);
			} catch (NullPointerException | ArrayIndexOutOfBoundsException expected) {
				check(i % 2 == 0 == expected instanceof NullPointerException);
			}
		}
	}

	static int bottomless(int depth) {
		return bottomless(depth + 1) + 1;
	}

	static void overflow() {
		try {
			check(bottomless(0) < 0);
		} catch (StackOverflowError expected) {
			Work.sink++;
		}
	}

	static void busy() {
		try (Span span = Tokay.span("busy"); Label label = Tokay.label("busy")) {
			for (int i = 0; i < 200; i++) {
				synchronized (LOCK) {
					GARBAGE[(int) (Work.sink++ & 4095)] = new long[i * 8];
				}
				if (i % 50 == 0) {
					Virtual.nap(i % 100 == 0 ? 40 : 0, Thread::yield);
				}
			}
		}
	}

	static void churn(boolean virtual) throws InterruptedException {
		List<Thread> threads = new ArrayList<>();
		for (int i = 0; i < (virtual ? 50 : 4); i++) {
			Thread thread = virtual ? Virtual.start(Stress::busy) : new Thread(Stress::busy, "churn " + i);
			if (!virtual) {
				thread.start();
			}
			threads.add(thread);
		}
		for (Thread thread : threads) {
			thread.join();
		}
	}

	static void churn() throws InterruptedException {
		churn(false);
	}

	static void virtual() throws InterruptedException {
		churn(true);
	}

	/**
	 * A handle keeps the rounds from being inlined into the loop that they share. The compiler's own
	 * tables may give the loop's instructions to any method that is inlined there.
	 */
	static void forever(String name) throws ReflectiveOperationException {
		MethodHandle round = MethodHandles.lookup().findStatic(Stress.class, name, MethodType.methodType(void.class));
		ROUNDS.put(name, 0L);
		new Thread(null, () -> {
			try {
				while (true) {
					round.invokeExact();
					ROUNDS.merge(name, 1L, Long::sum);
				}
			} catch (Throwable failure) {
				failure.printStackTrace();
				Runtime.getRuntime().halt(1);
			}
		}, name, 256 << 10).start();
	}

	public static void main(String[] args) throws Exception {
		for (String name : List.of("unload", "deoptimize", "exceptions", "overflow", "churn")) {
			forever(name);
		}
		if (Virtual.START != null) {
			forever("virtual");
		}
		Thread.sleep(Long.parseLong(args[0]) * 1000);
		// Each must still be getting on.
		Map<String, Long> before = Map.copyOf(ROUNDS);
		while (before.keySet().stream().anyMatch(name -> ROUNDS.get(name) < before.get(name) + 3)) {
			Thread.sleep(10);
		}
		ROUNDS.forEach((name, count) -> System.out.println(name + " " + count));
		System.out.println("unloaded " + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
		System.exit(0);
	}
}
