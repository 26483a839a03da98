package shop

import (
	"os"
	"testing"
)

func TestSteady(t *testing.T) {}

func TestSecondTry(t *testing.T) {
	t.Run("steady", func(t *testing.T) {})
	t.Run("flaky", func(t *testing.T) {
		if os.Mkdir("tried", 0o755) == nil {
			t.Fail()
		}
	})
}

func TestBroken(t *testing.T) { t.Fail() }
