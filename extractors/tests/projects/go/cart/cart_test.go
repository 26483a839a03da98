package cart

import (
	"fmt"
	"testing"
	"time"
)

func TestAdds(t *testing.T) { time.Sleep(150 * time.Millisecond) }

func TestTotals(t *testing.T) { t.Errorf("got 4,\nwant 3") }

func TestMerges(t *testing.T) { t.Skip("not yet") }

func TestPrices(t *testing.T) {
	t.Run("1.50 EUR", func(t *testing.T) {})
	t.Run("a b [x]", func(t *testing.T) {
		t.Run("rounded", func(t *testing.T) { t.Fatal("not a price") })
		t.Run("exact", func(t *testing.T) { t.Skip("not yet") })
	})
}

func TestPrintsALine(t *testing.T) { fmt.Println("a whole line") }

func TestPrintsNoLineFeed(t *testing.T) { fmt.Print("no line feed") }

func TestSlowParallel(t *testing.T) {
	t.Parallel()
	time.Sleep(100 * time.Millisecond)
	t.Error("too late")
}

func TestQuickParallel(t *testing.T) {
	t.Parallel()
	time.Sleep(20 * time.Millisecond)
	t.Log("in time")
}
