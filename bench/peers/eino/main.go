// Times one workload on Eino. The protocol is in ../../README.md.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"
)

// A workload builds its graph, and returns one run that says whether its result was right.
type workload func(ctx context.Context, size int) func() bool

var workloads = map[string]workload{
	"chain": chain, "callback": callback, "loop": loop, "fan-out": fanOut, "compute": compute,
	"stream": stream, "react": react, "pause": pause, "concurrent": concurrent,
}

func main() {
	build, known := workloads[os.Args[1]]
	if !known {
		return
	}
	run := build(context.Background(), must(strconv.Atoi(os.Args[2])))
	var times []float64
	for began := time.Now(); len(times) == 0 || time.Since(began) < 700*time.Millisecond; {
		started := time.Now()
		if !run() {
			panic("wrong result")
		}
		times = append(times, time.Since(started).Seconds())
	}
	slices.Sort(times)
	fmt.Println(string(must(json.Marshal(map[string]float64{"seconds": times[len(times)/2]}))))
	must(io.ReadAll(os.Stdin))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
