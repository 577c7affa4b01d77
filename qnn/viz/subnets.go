package viz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Subnets draws a decision-based network: the nodes of each class, the local winner
// among them, and the global winner among the classes. Each node is labeled with the
// number of training rows that it wins. Of a large model only the first and last
// classes are drawn, each with the twelve nodes that have the most wins.
func Subnets(m *dbnn.Model) Figure {
	const kind = "subnet diagram"
	subnets := m.Subnets()
	if len(subnets) == 0 {
		return newFailedFigure(kind, qnn.ErrNotFitted)
	}
	const nodeSpacing, rowHeight, subnetLeft, captionHeight, maxNodes = 32, 56, 110, 24, 12
	schema := m.Schema()
	shownClasses, nodeCount := selectShownIndexes(len(subnets), 11), min(len(subnets[0].Wins), maxNodes+1)
	if len(shownClasses) < len(subnets) {
		shownClasses = selectShownIndexes(len(subnets), 7)
	}
	firstNodeX := subnetLeft + measureWidestName(schema.Classes)/px + 38
	localWinnerX := firstNodeX + vg.Length(nodeCount)*nodeSpacing + 34
	bodyHeight := vg.Length(len(shownClasses)) * rowHeight
	diagram := &diagramLayer{Width: localWinnerX + 215, Height: bodyHeight + captionHeight}
	input := diagramNode{newPoint(30, bodyHeight/2), 16, 0, inputColor, "x"}
	globalWinner := diagramNode{newPoint(localWinnerX+120, bodyHeight/2), 20, 0, inputColor, "max"}
	addEdge := func(from, to vg.Point) {
		diagram.Edges = append(diagram.Edges, diagramEdge{From: from, To: to, Color: interpolateColor(white, textColor, 0.5), Width: 1})
	}

	for rowIndex, classIndex := range shownClasses {
		y := (vg.Length(rowIndex) + 0.5) * rowHeight
		if classIndex == ellipsisIndex {
			diagram.addEllipsis(newPoint((subnetLeft+localWinnerX)/2, y), newPoint(0, 6))
			continue
		}
		color, inputBusY, outputBusY := seriesStyle(classIndex).getColor(), y-19, y+19
		diagram.Polygons = append(diagram.Polygons, diagramPolygon{buildRectangle(subnetLeft, y-25, localWinnerX+28, y+25), interpolateColor(white, color, 0.1)})
		diagram.addText(truncateName(schema.Classes[classIndex]), newPoint(subnetLeft+10, y), text.XLeft, tickFontSize, textColor)
		localWinner := diagramNode{newPoint(localWinnerX, y), 12, 40, color, "max"}
		addEdge(input.Center, newPoint(subnetLeft, inputBusY))
		addEdge(newPoint(subnetLeft, inputBusY), newPoint(firstNodeX+vg.Length(nodeCount-1)*nodeSpacing, inputBusY))
		addEdge(newPoint(firstNodeX, outputBusY), newPoint(localWinnerX, outputBusY))
		addEdge(newPoint(localWinnerX, outputBusY), localWinner.Center)
		winCounts := subnets[classIndex].Wins
		if len(winCounts) > maxNodes {
			slices.SortFunc(winCounts, func(a, b int) int { return b - a })
		}
		for nodeIndex, winCount := range winCounts[:nodeCount] {
			center := newPoint(firstNodeX+vg.Length(nodeIndex)*nodeSpacing, y)
			if nodeIndex == maxNodes {
				diagram.addEllipsis(center, newPoint(6, 0))
				continue
			}
			outlineColor := color
			if winCount == 0 {
				outlineColor = interpolateColor(white, textColor, 0.2)
			}
			addEdge(newPoint(center.X, inputBusY), newPoint(center.X, outputBusY))
			diagram.Nodes = append(diagram.Nodes, diagramNode{Center: center, Radius: 13, Color: outlineColor})
			diagram.addText(abbreviateCount(winCount), center, text.XCenter, noteFontSize, interpolateColor(outlineColor, textColor, min(float64(winCount)+0.3, 1)))
		}
		diagram.addArrow(localWinner, globalWinner)
		diagram.Nodes = append(diagram.Nodes, localWinner)
	}
	diagram.addArrow(globalWinner, diagramNode{Center: globalWinner.Center.Add(newPoint(52, 0))})
	diagram.Nodes = append(diagram.Nodes, input, globalWinner)
	diagram.addText("class", globalWinner.Center.Add(newPoint(57, 0)), text.XLeft, tickFontSize, textColor)
	addCaption := func(s string, x vg.Length) {
		diagram.addText(s, newPoint(x, bodyHeight+14), text.XCenter, noteFontSize, mutedTextColor)
	}
	addCaption(names.FormatCount(len(schema.Features), "feature"), input.Center.X+4)
	addCaption("local winner", localWinnerX)
	addCaption("global winner", globalWinner.Center.X)
	s := diagram.buildScene(kind, m.History().Model)
	s.addNote("%s of %s. Each node shows how many rows of its class it wins.",
		names.FormatCount(len(subnets), "subnet"), names.FormatCount(len(subnets[0].Wins), strings.ToLower(fmt.Sprint(m.Basis()))+" node"))
	return Figure{s}
}

// abbreviateCount formats count, rounded to thousands from 1,000 on, as in "12k".
func abbreviateCount(count int) string {
	if count < 1000 {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%dk", (count+500)/1000)
}
