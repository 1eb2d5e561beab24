package speculator

import "math"

// javaLong is Java's cast from double: toward zero, saturating, and 0 for NaN.
func javaLong(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	case x <= math.MinInt64:
		return math.MinInt64
	}
	return int64(x)
}

func javaInt(x float64) int {
	return int(min(max(javaLong(x), math.MinInt32), math.MaxInt32))
}
