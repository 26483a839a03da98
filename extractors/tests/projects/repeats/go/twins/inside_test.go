package twins

import "testing"

func TestAdds(t *testing.T) { t.Fail() }

func TestPays(t *testing.T) {}
