package web

import (
	"testing"

	"example.org/shop/trail"
)

func TestPage(t *testing.T) {
	t.Run("-x a|b (c/[d", func(t *testing.T) {
		trail.Trace("fails")
		t.Fail()
	})
}
