package cart

import (
	"testing"

	"example.org/shop/trail"
)

func TestAdds(t *testing.T) { trail.Trace("adds") }

func TestAddsMore(t *testing.T) { trail.Trace("adds more") }

func TestÉPrices(t *testing.T) { trail.Trace("prices") }
