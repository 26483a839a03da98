package a

import (
	"os"
	"testing"
	"time"

	"example.org/shop"
)

func TestFirst(t *testing.T) {
	shop.Start("first")
	time.Sleep(200 * time.Millisecond)
	os.WriteFile("../state", nil, 0o666)
}
