package merge

import "testing"

func TestSmallNeighboursAreDecoded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fills []float64
		// secondPart is the first span of the second file, or 0.
		secondPart int
		// want has a c for each span that is copied, and a d for each that is decoded.
		want string
	}{
		"the mappers' last row groups": {fills: []float64{1, 0.3, 1, 0.3, 0.001}, want: "ccccc"},
		"a tiny one grows":             {fills: []float64{1, 0.01, 0.001}, want: "cdd"},
		"two alike":                    {fills: []float64{0.4, 0.1, 0.08}, want: "cdd"},
		"one join leads to the next":   {fills: []float64{1, 0.2, 0.07, 0.06}, want: "cddd"},
		"too large together":           {fills: []float64{0.3, 0.3}, want: "cc"},
		"in different files":           {fills: []float64{0.1, 0.1}, secondPart: 1, want: "cc"},
		"around a replaced one":        {fills: []float64{0.1, 0, 0.1}, want: "ddd"},
	} {
		spans := make([]span, len(c.fills))
		for i, fill := range c.fills {
			spans[i] = span{isCopied: fill > 0, fill: fill, survivors: int64(fill * 1e6)}
			if c.secondPart > 0 && i >= c.secondPart {
				spans[i].part = 1
			}
		}
		decodeSmallNeighbours(spans)
		got := ""
		for _, s := range spans {
			if s.isCopied {
				got += "c"
			} else {
				got += "d"
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
