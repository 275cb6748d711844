package main

import "os"

func step(value uint64) uint64 {
	return value%1000003*6364136223846793005 + 1
}

//go:noinline
func churn(count int) uint64 {
	value := uint64(1)
	for ; count > 0; count-- {
		value = step(value)
	}
	return value
}

func main() {
	if churn(40000000) == 0 {
		os.Exit(1)
	}
}
