package viz

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// generateTicks returns the densest ticks in [low, high] whose labels fit in length.
func (a *axis) generateTicks(low, high float64, length vg.Length, measureLabel func(string) vg.Length) []plot.Tick {
	if a.Hidden || low >= high || !isPlottable((high-low)/1e6) {
		return nil
	}
	maxTicks := 9
	if a.Categories != nil {
		maxTicks = min(len(a.Categories), 100)
	} else if a.IntegerTicks && high-low < 12 {
		maxTicks = 13
	}
	for ; ; maxTicks = maxTicks * 7 / 8 {
		var ticks []plot.Tick
		switch {
		case a.Categories != nil:
			ticks = generateCategoryTicks(a.Categories, maxTicks)
		case a.Log && low > 0 && high > 4*low:
			ticks = generateLogTicks(low, high, maxTicks)
		default:
			ticks = generateLinearTicks(low, high, maxTicks, a.IntegerTicks)
		}
		var labelCount, maxLabelExtent vg.Length
		for _, t := range ticks {
			if !t.IsMinor() {
				labelCount, maxLabelExtent = labelCount+1, max(maxLabelExtent, measureLabel(t.Label))
			}
		}
		if labelCount*maxLabelExtent <= length || maxTicks <= 2 {
			return ticks
		}
	}
}

func generateCategoryTicks(categories []string, maxTicks int) (ticks []plot.Tick) {
	for i := 0; i < len(categories); i += (len(categories) + maxTicks - 1) / maxTicks {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: truncateName(categories[i])})
	}
	return ticks
}

// generateLinearTicks returns at most maxTicks ticks in [low, high], at a step of 1, 2
// or 5 times a power of ten.
func generateLinearTicks(low, high float64, maxTicks int, integerTicks bool) (ticks []plot.Tick) {
	minStep := (high - low) / (float64(maxTicks) - 0.5)
	if integerTicks {
		minStep = max(minStep, 1)
	}
	step := roundUpStep(minStep)
	stepExponent := int(math.Floor(math.Log10(step) + 1e-9)) // the exponent of the least significant digit
	magnitude := max(math.Abs(low), math.Abs(high))
	firstMultiple := math.Ceil(low/step - 1e-9)
	for i := range maxTicks {
		v := (firstMultiple + float64(i)) * step
		if v > high+1e-9*step {
			break
		}
		label := strconv.FormatFloat(v, 'f', max(-stepExponent, 0), 64)
		if magnitude < 1e-4 || stepExponent >= 6 {
			label = strconv.FormatFloat(v, 'g', max(int(math.Floor(math.Log10(magnitude)))-stepExponent+1, 1), 64)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(v, low), high), Label: typesetNumber(label)})
	}
	return ticks
}

// roundUpStep returns the least number of 1, 2 or 5 times a power of ten that is at least minStep.
func roundUpStep(minStep float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(minStep)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*unit >= minStep {
			return multiple * unit
		}
	}
	return 10 * unit
}

// generateLogTicks returns ticks with labels at powers of ten and, in a range of less
// than two decades, at 2 and 5 times them.
func generateLogTicks(low, high float64, maxTicks int) (ticks []plot.Tick) {
	logLow, logHigh := math.Log10(low), math.Log10(high)
	stride := int(math.Ceil((logHigh - logLow) / float64(maxTicks)))
	isShortRange := logHigh-logLow < 2 && 3*(logHigh-logLow) < float64(maxTicks)
	for exponent := int(math.Floor(logLow)); exponent <= int(math.Ceil(logHigh)); exponent++ {
		for mantissa := 1; mantissa < 10 && (mantissa == 1 || logHigh-logLow < 7); mantissa++ {
			t := plot.Tick{Value: float64(mantissa) * math.Pow10(exponent)}
			if exponent%stride != 0 && logHigh-logLow >= 7 || t.Value < low*(1-1e-9) || t.Value > high*(1+1e-9) {
				continue
			}
			if mantissa == 1 && exponent%stride == 0 || isShortRange && (mantissa == 2 || mantissa == 5) {
				t.Label = typesetNumber(fmt.Sprintf("%.6g", t.Value))
			}
			t.Value = min(max(t.Value, low), high)
			ticks = append(ticks, t)
		}
	}
	return ticks
}

var numberReplacer = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// typesetNumber replaces hyphens with U+2212 minus signs, and drops the plus sign and
// leading zero of an exponent.
func typesetNumber(number string) string { return numberReplacer.Replace(number) }
