package twins_test

import "testing"

func TestAdds(t *testing.T) {}
