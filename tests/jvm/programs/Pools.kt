// Two pools and the main thread, with a known split of time.
import java.util.concurrent.Executors
import java.util.concurrent.ForkJoinPool
import tokay.Tokay

fun mix(x: Long): Long {
	val y = x * x + (x ushr 7)
	val z = y * y + (y ushr 11)
	return z * z + 1
}

fun loop() {
	var x = Work.sink
	repeat(20_000) { x = mix(x) }
	Work.sink = x
}

fun fetch() = Tokay.span("request", null, Thread.currentThread().name).use {
	Work.repeat("PoolsKt.fetch", 500, Work::spin)
}

fun sort() = Work.repeat("PoolsKt.sort", 400) {
	Work.sink += generateSequence(1) { it * 31 + 7 }.take(1000).sorted().first()
}

fun compute() = Work.repeat("PoolsKt.compute", 1000, ::loop)

fun main() {
	Work.cpuNs()
	val tasks = Split.twice(Executors.newFixedThreadPool(2), ::fetch) + Split.twice(ForkJoinPool(2), ::sort)
	tasks.forEach { it.get() }
	compute()
	Work.report()
	System.exit(0)
}
