import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import tokay.Label;
import tokay.Tokay;

/** Virtual threads that park and resume, half of them with a label open. It compiles on JDK 17. */
public final class Virtual {
	static final Method START = find();

	static Method find() {
		try {
			return Thread.class.getMethod("startVirtualThread", Runnable.class);
		} catch (NoSuchMethodException tooOld) {
			return null;
		}
	}

	static Thread start(Runnable task) {
		try {
			return (Thread) START.invoke(null, task);
		} catch (ReflectiveOperationException e) {
			throw new IllegalStateException(e);
		}
	}

	static void nap(int depth, Runnable work) {
		if (depth > 0) {
			nap(depth - 1, work);
			return;
		}
		try {
			Thread.sleep(1);
		} catch (InterruptedException e) {
			throw new IllegalStateException(e);
		}
		work.run();
	}

	static void labelledWork() {
		Work.spin();
	}

	static void plainWork() {
		Work.spin();
	}

	static void labelled() {
		try (Label label = Tokay.label("mine")) {
			for (int i = 0; i < 200; i++) {
				nap(200, Virtual::labelledWork);
			}
		}
	}

	static void plain() {
		for (int i = 0; i < 200; i++) {
			nap(200, Virtual::plainWork);
		}
	}

	public static void main(String[] args) throws InterruptedException {
		List<Thread> threads = new ArrayList<>();
		for (int i = 0; i < 4; i++) {
			threads.add(start(Virtual::labelled));
			threads.add(start(Virtual::plain));
		}
		for (Thread thread : threads) {
			thread.join();
		}
	}
}
