// A method, a generic, a closure, inlining, and names that look like a compiler's suffixes.
package main

import "os"

type Stack struct{ items []int }

//go:noinline
func (stack *Stack) Push(item int) { stack.items = append(stack.items, item) }

//go:noinline
func Largest[T int | float64](a, b T) T {
	if a > b {
		return a
	}
	return b
}

func mix(x int) int { return x*77 ^ 0x55 }

//go:noinline
func cold(x int) int { return mix(x) + 3 }

//go:noinline
func adder(step int) func(int) int { return func(x int) int { return x + step } }

func main() {
	n := len(os.Args)
	var stack Stack
	stack.Push(cold(n))
	println("first literal", Largest(n, 2), Largest(float64(n), 2), adder(n)(n))
}
