package gone

import (
	"testing"

	"example.org/shop/trail"
)

func TestGone(t *testing.T) { trail.Trace("gone") }
