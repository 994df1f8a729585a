// A library for a C program to load late.
package main

import "C"

import (
	"io"
	"runtime"
	"runtime/pprof"
)

var sink uint64

//go:noinline
func goWork(done chan<- bool) {
	for i := uint64(0); i < 100000000; i++ {
		sink = sink*3 + i
	}
	done <- true
}

//export Work
func Work() {
	pprof.StartCPUProfile(io.Discard)
	done := make(chan bool)
	go goWork(done)
	go goWork(done)
	runtime.GC()
	<-done
	<-done
	pprof.StopCPUProfile()
}

func main() {}
