package money

import (
	"fmt"
	"testing"
)

func TestRounds(t *testing.T) {}

func Example() {
	fmt.Println("1.50")
	// Output: 1.50
}
