//go:build broken

package web

var _ = missing
