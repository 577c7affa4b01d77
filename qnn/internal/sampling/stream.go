package sampling

import "math/rand/v2"

// A Stream is the second word of a PCG seed. Each consumer of random numbers has
// its own, so that a split and a model with the same seed are independent.
type Stream uint64

// The streams. Each value is a name in ASCII.
const (
	SplitStream Stream = 0x73706c6974
	FoldsStream Stream = 0x666f6c6473
	SynthStream Stream = 0x73796e7468
	AutoStream  Stream = 0x6175746f
	NNStream    Stream = 0x6e6e
	DBNNStream  Stream = 0x64626e6e

	ImportanceStream Stream = 0x696d706f7274
)

// DeriveStream returns the stream of one of the parallel tasks that share a seed.
func DeriveStream(seed uint64, taskIndex int) Stream {
	return Stream(rand.NewPCG(uint64(taskIndex), seed).Uint64())
}

// NewSource returns the stream's source for a seed.
func (s Stream) NewSource(seed uint64) *rand.PCG { return rand.NewPCG(seed, uint64(s)) }

// NewRand returns the stream's generator for a seed.
func (s Stream) NewRand(seed uint64) *rand.Rand { return rand.New(s.NewSource(seed)) }
