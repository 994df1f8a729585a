import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Threads that are named in every way, and lambdas whose classes are numbered by the arguments. */
public final class Names {
	static void finish(Thread thread) throws InterruptedException {
		thread.start();
		thread.join();
	}

	static void renameAnother(String name, boolean ends) throws InterruptedException {
		CountDownLatch done = new CountDownLatch(1);
		Thread other = new Thread(() -> {
			try {
				done.await();
			} catch (InterruptedException e) {
				throw new IllegalStateException(e);
			}
		}, "before");
		other.setDaemon(true);
		other.start();
		other.setName(name);
		if (ends) {
			done.countDown();
			other.join();
		}
	}

	static void overloaded(int unused) {
		Work.repeat("int", 60, Work::spin);
	}

	static void overloaded(long unused) {
		Work.repeat("long", 60, Work::spin);
	}

	public static void main(String[] args) throws InterruptedException {
		if (args.length > 0) {
			Supplier<String> another = () -> args[0];
			another.get();
		}
		finish(new Thread(() -> {}, "a name that is far longer than the kernel's, \u00e9 \ud83e\udd8e"));
		finish(new Thread(() -> Thread.currentThread().setName("renamed just before its exit"), "before"));
		renameAnother("renamed by another thread", true);
		renameAnother("renamed, and alive at the end", false);
		for (int i = 0; i < 50; i++) {
			finish(new Thread(() -> {}, "short-lived worker " + i));
		}
		overloaded(0);
		overloaded(0L);
		System.out.println(String.join(" ", java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments()));
		System.out.println(Thread.getAllStackTraces().keySet().stream().anyMatch(thread -> thread.getName().contains("tokay")));
	}
}
