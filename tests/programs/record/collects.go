// Garbage, so that much of the time goes to the collector, on the threads' own stacks.
package main

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

var kept *tree

func main() {
	for i := 0; i < 20; i++ {
		kept = grow(18)
	}
}
