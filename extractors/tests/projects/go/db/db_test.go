package db

import (
	"fmt"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	m.Run()
	fmt.Println("the database is still open")
	os.Exit(1)
}

func TestConnects(t *testing.T) {}
