// Works briefly on several threads, and then leaves them nothing to do.
package main

import (
	"sync"
	"time"
)

func main() {
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			for start := time.Now(); time.Since(start) < 20*time.Millisecond; {
			}
			group.Done()
		}()
	}
	group.Wait()
	time.Sleep(500 * time.Millisecond)
}
