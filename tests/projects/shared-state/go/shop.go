package shop

import "os"

// Start writes a test's name to the trace.
func Start(name string) {
	trace, _ := os.OpenFile(os.Getenv("TRACE"), os.O_APPEND|os.O_WRONLY, 0)
	defer trace.Close()
	trace.WriteString(name + "\n")
}
