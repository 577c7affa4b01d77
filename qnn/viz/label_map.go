package viz

import (
	"image"
	"image/color"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
)

// A labelMap holds a label for each pixel of an image, padded at the right and the
// bottom.
type labelMap struct {
	labels   []int32
	stride   int
	isQueued []bool // the label is predicted, not filled in from the corners of a cell
	queue    []int  // the indexes of the queued pixels, in order
}

// buildLabelMap labels every pixel by adaptive sampling. It calls predictLabels, with
// at most batchSize pixels at a time, on a grid with a step of 8, then subdivides the
// cells whose corners differ, as in a quadtree, and finally traces the region borders
// that leave those cells.
func buildLabelMap(width, height, batchSize int, predictLabels func([]image.Point) ([]int, error)) (*labelMap, error) {
	const initialStep = 8
	width, height = (width/initialStep+1)*initialStep, (height/initialStep+1)*initialStep
	size := (width + 1) * (height + 1)
	m := &labelMap{labels: make([]int32, size), stride: width + 1, isQueued: make([]bool, size)}
	for y := 0; y <= height; y += initialStep {
		for x := 0; x <= width; x += initialStep {
			m.enqueuePixel(y*m.stride + x)
		}
	}
	var points []image.Point
	for step, labeledCount, tracedCount := initialStep, 0, 0; step > 1 || tracedCount < len(m.queue); {
		for pixels := range slices.Chunk(m.queue[labeledCount:], batchSize) {
			points = points[:0]
			for _, i := range pixels {
				points = append(points, image.Pt(i%m.stride, i/m.stride))
			}
			labels, err := predictLabels(points)
			if err != nil {
				return nil, err
			}
			for j, i := range pixels {
				m.labels[i] = int32(labels[j])
			}
		}
		if labeledCount = len(m.queue); step > 1 {
			m.subdivideCells(step)
			step /= 2
		} else {
			m.traceBorders(m.queue[tracedCount:])
			tracedCount = labeledCount
		}
	}
	return m, nil
}

func (m *labelMap) enqueuePixel(i int) {
	if !m.isQueued[i] {
		m.isQueued[i], m.queue = true, append(m.queue, i)
	}
}

// subdivideCells fills in the midpoints of each cell whose four corners have the same
// label, and queues the midpoints of the other cells.
func (m *labelMap) subdivideCells(cellSize int) {
	half, rowOffset := cellSize/2, cellSize*m.stride
	midpoints := [...]int{half, rowOffset / 2, rowOffset/2 + half, rowOffset/2 + cellSize, rowOffset + half}
	for row := 0; row+rowOffset < len(m.labels); row += rowOffset {
		for i := row; i < row+m.stride-1; i += cellSize {
			cell := m.labels[i:]
			label := cell[0]
			isUniform := label == cell[cellSize] && label == cell[rowOffset] && label == cell[rowOffset+cellSize]
			for _, j := range &midpoints {
				if cell[j] = label; !isUniform {
					m.enqueuePixel(i + j)
				}
			}
		}
	}
}

// traceBorders queues each 8-neighbor of the pixels that has a different label.
func (m *labelMap) traceBorders(pixels []int) {
	neighbors := [...]int{-1, 1, -m.stride - 1, -m.stride, -m.stride + 1, m.stride - 1, m.stride, m.stride + 1}
	for _, i := range pixels {
		if x := i % m.stride; x == 0 || x == m.stride-1 || i < m.stride || i >= len(m.labels)-m.stride {
			continue
		}
		for _, j := range &neighbors {
			if m.labels[i+j] != m.labels[i] {
				m.enqueuePixel(i + j)
			}
		}
	}
}

func (m *labelMap) fillRegions(pixels *image.RGBA, styles []seriesStyle) {
	tints := make([][4]uint8, len(styles))
	for k, style := range styles {
		c := style.getTint()
		tints[k] = [4]uint8{c.R, c.G, c.B, c.A}
	}
	for y := range pixels.Rect.Dy() {
		row := pixels.Pix[y*pixels.Stride:]
		for x, label := range m.labels[y*m.stride:][:pixels.Rect.Dx()] {
			*(*[4]uint8)(row[4*x:]) = tints[label]
		}
	}
}

// drawBorders draws antialiased region borders. It blends black over each pixel with
// alpha = opacity × min(n, 4), where n counts the 8-neighbors with a different label.
func (m *labelMap) drawBorders(pixels *image.RGBA, opacity uint8) {
	for y := range pixels.Rect.Dy() {
		above, row, below := m.labels[max(y-1, 0)*m.stride:], m.labels[y*m.stride:], m.labels[(y+1)*m.stride:]
		for x, label := range row[:pixels.Rect.Dx()] {
			left, differentCount := max(x-1, 0), uint8(0)
			if above[left] == label && above[x+1] == label && below[left] == label && below[x+1] == label {
				continue
			}
			for _, other := range [...]int32{above[left], above[x], above[x+1], row[left], row[x+1], below[left], below[x], below[x+1]} {
				if other != label {
					differentCount++
				}
			}
			raster.BlendPixel(pixels, x, y, color.RGBA{A: opacity * min(differentCount, 4)})
		}
	}
}
