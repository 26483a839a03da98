package b

import (
	"os"
	"strings"
	"testing"

	"example.org/shop"
)

func TestSecond(t *testing.T) { shop.Start("second") }

func TestLast(t *testing.T) {
	shop.Start("last")
	is := func(mode string) bool { return strings.Contains(os.Getenv("MODE"), mode) }
	_, missing := os.Stat("../state")
	if is("skips") && missing != nil {
		t.Skip("needs the first test")
	}
	if is("broken") || is("needs") && missing != nil || is("polluted") && missing == nil {
		t.Fail()
	}
}
