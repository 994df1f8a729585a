/** Works at the bottom of a recursion. */
public final class Deep {
	static int descend(int depth) {
		if (depth == 1) {
			Work.repeat("bottom", 300, Work::spin);
			return 0;
		}
		return descend(depth - 1) + 1;
	}

	public static void main(String[] args) throws InterruptedException {
		Work.cpuNs();
		for (String depth : args) {
			Thread thread = new Thread(null, () -> descend(Integer.parseInt(depth)), "deep " + depth, 64 << 20);
			thread.start();
			thread.join();
		}
	}
}
