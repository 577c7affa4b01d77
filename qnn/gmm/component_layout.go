package gmm

import (
	"context"

	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// A componentLayout describes the parameters of a mixture's components. Its featureCount
// counts only the continuous features.
type componentLayout struct {
	packedLayout
	form     Form
	encoding *columnEncoding
}

func newComponentLayout(form Form, encoding *columnEncoding) componentLayout {
	return componentLayout{packedLayout{len(encoding.continuous), form.isDiagonal()}, form, encoding}
}

// getCovarianceModel returns the model of k components. With one component or one feature, an
// orientation constrains nothing, so a model with a closed-form M step is equivalent.
func (l componentLayout) getCovarianceModel(k int) covarianceModel {
	model := formDefinitions[l.form].model
	_, isSpherical := model.(sphericalModel)
	switch {
	case l.featureCount == 0 || k == 1 && !isSpherical:
		return unconstrainedModel{}
	case l.featureCount == 1 && l.form.getCode()[0] == 'E':
		return equalModel{}
	case l.featureCount == 1:
		return unconstrainedModel{}
	}
	return model
}

// newEngine returns an engine for the encoded rows, which stops early once ctx is done.
func (l componentLayout) newEngine(ctx context.Context, componentCount int, useFeatureMap, allowsMissing bool) (e engine) {
	switch {
	case l.featureCount == 0:
	case useFeatureMap:
		e = newFeatureMapEngine(l.packedLayout, componentCount)
	default:
		e = newCenteredEngine(ctx, l.packedLayout, componentCount)
	}
	if allowsMissing && e != nil {
		e = newMarginalEngine(ctx, e, l.packedLayout, componentCount)
	}
	if len(l.encoding.categorical) > 0 {
		e = newCategoricalEngine(e, l.encoding, componentCount)
	}
	return e
}

// newPredictionEngine returns an engine that holds gaussians.
func (l componentLayout) newPredictionEngine(gaussians []gaussian, allowsMissing bool) engine {
	e := l.newEngine(context.Background(), len(gaussians), l.shouldUseFeatureMap(gaussians), allowsMissing)
	par.ForEach(len(gaussians), func(k int) { e.setComponent(k, &gaussians[k]) })
	return e
}

// estimateCost returns the cost per row of productCount matrix products with the
// parameters: 1 for prediction, and 2 for an E step with sufficient statistics.
func (l componentLayout) estimateCost(componentCount, productCount int) tile.Cost {
	const softmaxWork = 20 // multiply-adds per component
	mappedCount, levelCount := l.featureCount+l.countElements(), l.encoding.levelCount
	return tile.Cost{
		Memory: l.featureCount + levelCount + componentCount + productCount*min(mappedCount, maxBlockLength),
		Work:   componentCount * (productCount*(mappedCount+levelCount) + softmaxWork),
	}
}

// chooseBatchSize returns the number of rows to predict between two checks of a context.
func (l componentLayout) chooseBatchSize(componentCount int) int {
	return min(32+1<<30/l.estimateCost(componentCount, 1).Work, 1<<16)
}
