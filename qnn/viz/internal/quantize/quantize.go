// Package quantize encodes images as PNG files with a palette of 256 colors.
package quantize

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
)

// EncodePNG encodes an opaque, non-empty image with at most 256 colors, which takes a
// third of the bytes and of the time of 24-bit color.
func EncodePNG(pixels *image.RGBA) ([]byte, error) {
	var buffer bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.DefaultCompression}).Encode(&buffer, reduceColors(pixels))
	return buffer.Bytes(), err
}

// A colorBin is a histogram bin: the colors with the same top six bits in each
// channel.
type colorBin struct {
	color           color.RGBA // the color of the longest run, so that uniform areas stay exact
	longestRun      int
	pixelCount      int
	squaredDistance int   // to the nearest palette color
	paletteIndex    uint8 // the index of that color
}

// reduceColors builds a palette of at most 256 colors greedily. Each step adds the bin
// with the greatest error, pixelCount × squaredDistance.
func reduceColors(pixels *image.RGBA) *image.Paletted {
	type run struct{ binIndex, length int32 }
	var (
		runs       = make([]run, 0, len(pixels.Pix)/64)
		bins       []colorBin
		binNumbers = make([]int32, 1<<18) // 1 + the index in bins, or 0 for an empty bin
	)
	for pix := pixels.Pix; len(pix) > 0; {
		runBytes, firstPixel := 4, binary.LittleEndian.Uint32(pix)
		for pixelPair := uint64(firstPixel) * (1<<32 + 1); runBytes+8 <= len(pix) && binary.LittleEndian.Uint64(pix[runBytes:]) == pixelPair; {
			runBytes += 8
		}
		binNumber := &binNumbers[int(pix[0]>>2)<<12|int(pix[1]>>2)<<6|int(pix[2]>>2)]
		if *binNumber == 0 {
			bins = append(bins, colorBin{squaredDistance: 1 << 18})
			*binNumber = int32(len(bins))
		}
		bin := &bins[*binNumber-1]
		if bin.pixelCount += runBytes / 4; runBytes > bin.longestRun {
			bin.longestRun, bin.color = runBytes, color.RGBA{pix[0], pix[1], pix[2], 255}
		}
		runs, pix = append(runs, run{*binNumber - 1, int32(runBytes / 4)}), pix[runBytes:]
	}

	paletted := image.NewPaletted(pixels.Rect, nil)
	for nextColor, maxError := bins[0].color, 1; maxError > 0 && len(paletted.Palette) < 256; {
		chosen, index := nextColor, uint8(len(paletted.Palette))
		paletted.Palette, maxError = append(paletted.Palette, chosen), 0
		for i := range bins {
			bin := &bins[i]
			r, g, b := int(bin.color.R)-int(chosen.R), int(bin.color.G)-int(chosen.G), int(bin.color.B)-int(chosen.B)
			if squaredDistance := r*r + g*g + b*b; squaredDistance < bin.squaredDistance {
				bin.squaredDistance, bin.paletteIndex = squaredDistance, index
			}
			if weightedError := bin.squaredDistance * bin.pixelCount; weightedError > maxError {
				maxError, nextColor = weightedError, bin.color
			}
		}
	}

	remaining := paletted.Pix
	for _, r := range runs {
		if index := bins[r.binIndex].paletteIndex; index != 0 {
			for i := range remaining[:r.length] {
				remaining[i] = index
			}
		}
		remaining = remaining[r.length:]
	}
	return paletted
}
