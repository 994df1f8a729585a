// Works in C, called from Go, and then in Go.
package main

/*
#include "support/work.h"

FRAME static double c_work(void)
{
	return spin(200);
}

static double c_entry(void)
{
	return c_work();
}
*/
import "C"

import "fmt"

var sink uint64

//go:noinline
func callC() float64 {
	return float64(C.c_entry())
}

//go:noinline
func goWork() {
	for i := uint64(0); i < 100000000; i++ {
		sink = sink*3 + i
	}
}

func main() {
	fmt.Println("c_work", callC())
	goWork()
}
