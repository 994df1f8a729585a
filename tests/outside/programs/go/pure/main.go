// Works in a function with an inlined call, makes garbage, and waits, with Go's own profiler on.
package main

import (
	"bytes"
	"fmt"
	"runtime/pprof"
	"syscall"
	"time"
)

var sink uint64
var kept [][]byte

func cpuMs() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

func mix(state uint64) uint64 {
	state ^= state >> 7
	state *= 0x9e3779b97f4a7c15
	return state ^ state>>11
}

//go:noinline
func leaf(state uint64) uint64 {
	for i := 0; i < 100000; i++ {
		state = mix(state)
	}
	return state
}

//go:noinline
func compute(done chan<- float64) {
	start := cpuMs()
	for cpuMs() < start+250 {
		sink = leaf(sink + 1)
	}
	done <- cpuMs() - start
}

//go:noinline
func litter() {
	for start := cpuMs(); cpuMs() < start+200; {
		kept = kept[:0]
		for i := 0; i < 20000; i++ {
			kept = append(kept, make([]byte, 64))
		}
	}
}

//go:noinline
func nap() {
	for start := time.Now(); time.Since(start) < 150*time.Millisecond; {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 150e6}, nil)
	}
}

func main() {
	var own bytes.Buffer
	pprof.StartCPUProfile(&own)
	done := make(chan float64)
	go compute(done)
	fmt.Println("main.compute", <-done)
	pprof.StopCPUProfile()
	litter()
	nap()
	fmt.Println("own_profile", own.Len())
}
