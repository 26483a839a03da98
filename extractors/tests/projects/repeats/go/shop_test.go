package shop

import (
	"os"
	"testing"
)

func failOnce(t *testing.T, marker string) {
	if _, err := os.Stat(marker); err != nil {
		os.WriteFile(marker, nil, 0o644)
		t.Fail()
	}
}

func TestSteady(t *testing.T) {}

func TestSecondTry(t *testing.T) { failOnce(t, "tried") }

func TestTable(t *testing.T) {
	t.Run("second_try", func(t *testing.T) { failOnce(t, "tried-row") })
}
