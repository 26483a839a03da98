package web

import (
	"testing"

	"example.org/shop/trail"
)

func TestNew(t *testing.T) { trail.Trace("new") }
