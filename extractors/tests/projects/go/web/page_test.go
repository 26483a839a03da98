package web

import (
	"os"
	"testing"
)

func TestAdds(t *testing.T) {}

func TestRenders(t *testing.T) {
	t.Run("home page", func(t *testing.T) {
		if os.Getenv("CRASH") != "" {
			panic("no template")
		}
	})
}

func TestCloses(t *testing.T) {}
